# Prometheus rules for podsvc; docs/monitoring.md says what to do about each alert.
# An installation is the replicas that share the target label "namespace".
groups:
  - name: podsvc
    rules:
      # An installation that was seen in the last day and shows no leader now,
      # scraped or not. The second part is for when none has been seen at all; it
      # starts an hour before the first ends, so that the alert has no gap.
      - alert: PodsvcNoLeader
        expr: |
          (
            group by (namespace) (last_over_time(podsvc_leader[1d]))
            unless on (namespace) podsvc_leader == 1
          )
          or absent_over_time(podsvc_leader[23h])
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: podsvc has no leader, or is not scraped.
          description: Without a leader no job runs. Check podsvc's pods, its Lease and its scrape targets.

      # Only the leader counts jobs. The maximum over replicas and over 2m neither
      # drops to zero nor doubles when the leader changes. "for" is longer than
      # the offset, so that one burst does not fire.
      - alert: PodsvcQueueGrowing
        expr: |
          sum by (namespace) (max by (namespace, kind) (max_over_time(podsvc_jobs_active{status="queued"}[2m])))
            >
          sum by (namespace) (max by (namespace, kind) (max_over_time(podsvc_jobs_active{status="queued"}[2m] offset 10m)))
            >= 10
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: podsvc's queue keeps growing.
          description: "{{ $value }} jobs are queued. List them with GET /v1/jobs?status=queued; progress.waiting_for names the job ahead."

      # increase() misses what a new replica counted before its first scrape,
      # which the second part finds.
      - alert: PodsvcInternalErrors
        expr: |
          sum by (namespace) (
            increase(podsvc_jobs_total{reason="Internal"}[15m]) > 0
            or
            (podsvc_jobs_total{reason="Internal"} > 0 unless last_over_time(podsvc_jobs_total{reason="Internal"}[1d] offset 15m))
          )
        labels:
          severity: warning
        annotations:
          summary: A job failed on a fault of podsvc's own.
          description: A job ended as Internal in the last 15 minutes. The cause is in the log of the replica that led.

      # The worst replica, since a busy leader would hide one that is cut off.
      # 403, 404, 409 and 422 are ordinary: quotas and admission refuse deploys so.
      - alert: PodsvcAPIServerErrors
        expr: |
          max by (namespace) (
            sum without (method, code) (rate(podsvc_kube_requests_total{code=~"5..|401|429|error"}[5m]))
              /
            sum without (method, code) (rate(podsvc_kube_requests_total[5m]))
          ) > 0.05
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: podsvc's calls to the Kubernetes API server are failing.
          description: "{{ $value | humanizePercentage }} of one replica's calls fail. Jobs are slowed, and new ones may get 503."

      # Every replica counts the same records. "for" outlasts a rolling upgrade,
      # in which an old replica may meet a newer format.
      - alert: PodsvcUnreadableRecords
        expr: max by (namespace) (podsvc_job_records_unreadable) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: podsvc cannot read some of its job records.
          description: "Records that are damaged or of a newer format: {{ $value }}. Upgrade podsvc, or delete the Secrets that its log names."

      # The second part is as in PodsvcInternalErrors.
      - alert: PodsvcJobsRemovedEarly
        expr: |
          sum by (namespace, limit) (
            increase(podsvc_jobs_removed_early_total[15m]) > 0
            or
            (podsvc_jobs_removed_early_total > 0 unless last_over_time(podsvc_jobs_removed_early_total[1d] offset 15m))
          )
        labels:
          severity: warning
        annotations:
          summary: podsvc removes finished jobs before their time.
          description: "The limit {{ $labels.limit }} is reached, so jobs with no idempotency key are forgotten early. The leader's log names the app."

      # The second part is as in PodsvcInternalErrors.
      - alert: PodsvcJobsRefused
        expr: |
          sum by (namespace) (
            increase(podsvc_http_requests_total{method="POST", code="429"}[15m]) > 0
            or
            (podsvc_http_requests_total{method="POST", code="429"} > 0
              unless last_over_time(podsvc_http_requests_total{method="POST", code="429"}[1d] offset 15m))
          )
        labels:
          severity: warning
        annotations:
          summary: podsvc refuses new jobs.
          description: "An app has reached one of podsvc's limits, and its requests get 429. The audit log names the app."

      # Outages are left to PodsvcAPIServerErrors.
      - alert: PodsvcStoreRefusesWrites
        expr: |
          sum by (namespace, cause) (
            increase(podsvc_store_write_failures_total{cause!="unavailable"}[15m]) > 0
            or
            (podsvc_store_write_failures_total{cause!="unavailable"} > 0 unless last_over_time(podsvc_store_write_failures_total[1d] offset 15m))
          )
        labels:
          severity: critical
        annotations:
          summary: podsvc cannot write to its state namespace.
          description: "Writes fail with the cause {{ $labels.cause }}. New jobs get 503, and the output of runs is lost. Check the namespace, its quota and podsvc's Role."

      # A canary asks for each metric 12 times a minute, so a moment's trouble does not fire.
      - alert: PodsvcCanaryQueriesUnanswered
        expr: sum by (namespace) (increase(podsvc_canary_queries_unanswered_total[15m])) >= 12
        labels:
          severity: warning
        annotations:
          summary: Prometheus does not answer podsvc's queries about canaries.
          description: Releases wait for it, and then fail as MetricFailed. The leader's log names the metric and the cause.

      # Only the leader counts. The maximum over 2 minutes bridges a change of leader, and a
      # crash loop's moments of readiness. "for" outlasts a first deploy that fails and is removed.
      # With --metrics-by-app there is an alert for each process, and without it one for all.
      - alert: PodsvcProcessesDown
        expr: |-
          max_over_time(group by (namespace, app_namespace, app_type) (podsvc_process_unwell{health="down"})[2m:30s])
          or on (namespace)
          max_over_time(sum by (namespace) (podsvc_processes{health="down"})[2m:30s]) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Some apps have a process with no ready pod.
          description: >-
            {{ if $labels.app_type }}{{ $labels.app_type }} is down in {{ $labels.app_namespace }}, and the app's status says why.
            {{- else }}Process types that are down: {{ $value }}. GET /v1/apps?health=down names them, and each app's status says why.{{ end }}

      - alert: PodsvcProcessesDegraded
        expr: |-
          max_over_time(group by (namespace, app_namespace, app_type) (podsvc_process_unwell{health="degraded"})[2m:30s])
          or on (namespace)
          max_over_time(sum by (namespace) (podsvc_processes{health="degraded"})[2m:30s]) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Some apps have a process with a lasting problem.
          description: >-
            {{ if $labels.app_type }}{{ $labels.app_type }} is degraded in {{ $labels.app_namespace }}, and the app's status says why.
            {{- else }}Process types that are degraded: {{ $value }}. GET /v1/apps?health=degraded names them, and each app's status says why.{{ end }}
