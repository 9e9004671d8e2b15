# For promtool test rules. Samples are a minute apart, and "1x30" is 31 of them.
# A case asks where its alert has ever fired, so that silence is of the whole case.
rule_files: [../../../deploy/helm/files/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: no leader
    interval: 1m
    input_series:
      - {series: 'podsvc_leader{namespace="steady", job="x", instance="1"}', values: 1x30}
      - {series: 'podsvc_leader{namespace="steady", job="x", instance="2"}', values: 0x30}
      - {series: 'podsvc_leader{namespace="takeover", job="y", instance="1"}', values: 1x9 stale}
      - {series: 'podsvc_leader{namespace="takeover", job="y", instance="2"}', values: 0x10 1x19}
      - {series: 'podsvc_leader{namespace="leaderless", instance="1"}', values: 1x9 0x10 1x9}
      - {series: 'podsvc_leader{namespace="leaderless", instance="2"}', values: 0x30}
      - {series: 'podsvc_leader{namespace="unscraped", instance="1"}', values: 1x9 stale}
      - {series: 'podsvc_leader{namespace="unscraped", instance="2"}', values: 0x9 stale}
    promql_expr_test:
      - expr: group by (namespace) (last_over_time(ALERTS{alertname="PodsvcNoLeader", alertstate="firing"}[1h]))
        eval_time: 30m
        exp_samples:
          - {labels: '{namespace="leaderless"}', value: 1}
          - {labels: '{namespace="unscraped"}', value: 1}
      - expr: group by (namespace) (ALERTS{alertname="PodsvcNoLeader"})
        eval_time: 30m
        exp_samples: [{labels: '{namespace="unscraped"}', value: 1}]

  - name: nothing was ever scraped
    interval: 1m
    promql_expr_test:
      - expr: ALERTS
        eval_time: 5m
        exp_samples: [{labels: 'ALERTS{alertname="PodsvcNoLeader", alertstate="firing", severity="critical"}', value: 1}]

  - name: the only installation is gone for over a day
    interval: 1m
    input_series:
      - {series: 'podsvc_leader{namespace="a", instance="1"}', values: 1x9 stale}
    promql_expr_test:
      - expr: count by (namespace) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples: [{labels: '{namespace="a"}', value: 1}]
      - expr: count_over_time(absent(ALERTS{alertstate="firing"})[25h:1m])
        eval_time: 25h15m
        exp_samples: []

  - name: targets with no namespace label
    interval: 1m
    input_series:
      - {series: 'podsvc_leader{instance="1"}', values: 1x9 0x10}
      - {series: 'podsvc_leader{instance="2"}', values: 0x20}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 9m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples: [{labels: '{alertname="PodsvcNoLeader"}', value: 1}]

  - name: a growing queue
    interval: 1m
    input_series:
      - {series: 'podsvc_jobs_active{namespace="growing", instance="1", kind="deploy", status="queued"}', values: 0+1x40}
      - {series: 'podsvc_jobs_active{namespace="growing", instance="1", kind="scale", status="queued"}', values: 0+1x40}
      - {series: 'podsvc_jobs_active{namespace="growing", instance="2", kind="deploy", status="queued"}', values: 0x40}
      # For one sample nobody leads. That must not start the 15 minutes again.
      - {series: 'podsvc_jobs_active{namespace="takeover", instance="1", kind="deploy", status="queued"}', values: 0+2x19 stale}
      - {series: 'podsvc_jobs_active{namespace="takeover", instance="2", kind="deploy", status="queued"}', values: 0x20 42+2x19}
      # A burst that stays level. In its takeover both replicas count it for a moment.
      - {series: 'podsvc_jobs_active{namespace="level", instance="1", kind="deploy", status="queued"}', values: 0x9 50x13 stale}
      - {series: 'podsvc_jobs_active{namespace="level", instance="2", kind="deploy", status="queued"}', values: 0x19 50x20}
      - {series: 'podsvc_jobs_active{namespace="draining", instance="1", kind="deploy", status="queued"}', values: 0x9 90-2x30}
      - {series: 'podsvc_jobs_active{namespace="short", instance="1", kind="deploy", status="queued"}', values: 0+0.2x40}
      - {series: 'podsvc_jobs_active{namespace="busy", instance="1", kind="deploy", status="running"}', values: 0+5x40}
    promql_expr_test:
      - expr: group by (namespace) (last_over_time(ALERTS{alertname="PodsvcQueueGrowing", alertstate="firing"}[1h]))
        eval_time: 40m
        exp_samples:
          - {labels: '{namespace="growing"}', value: 1}
          - {labels: '{namespace="takeover"}', value: 1}
    alert_rule_test:
      - alertname: PodsvcQueueGrowing
        eval_time: 30m
        exp_alerts:
          - exp_labels: {namespace: growing, severity: warning}
            exp_annotations: &queue
              summary: podsvc's queue keeps growing.
              description: 60 jobs are queued. List them with GET /v1/jobs?status=queued; progress.waiting_for names the job ahead.
          - exp_labels: {namespace: takeover, severity: warning}
            exp_annotations: *queue

  - name: Internal errors
    interval: 1m
    input_series:
      - {series: 'podsvc_jobs_total{namespace="one", instance="1", status="failed", reason="Internal"}', values: 0x29 1x30}
      - {series: 'podsvc_jobs_total{namespace="one", instance="2", status="failed", reason="Internal"}', values: 0x60}
      - {series: 'podsvc_jobs_total{namespace="before-first-scrape", instance="1", status="failed", reason="Internal"}', values: _x30 1x30}
      - {series: 'podsvc_jobs_total{namespace="after-reset", instance="1", status="failed", reason="Internal"}', values: 0 3x28 1x30}
      # These three had their errors in the first minute, which is over by minute 20.
      - {series: 'podsvc_jobs_total{namespace="reset", instance="1", status="failed", reason="Internal"}', values: 0 3x28 0x30}
      - {series: 'podsvc_jobs_total{namespace="missed-scrapes", instance="1", status="failed", reason="Internal"}', values: 0 3x20 stale _x7 3x30}
      - {series: 'podsvc_jobs_total{namespace="takeover", instance="1", status="failed", reason="Internal"}', values: 0 3x28 stale}
      - {series: 'podsvc_jobs_total{namespace="takeover", instance="2", status="failed", reason="Internal"}', values: _x30 0x30}
      - {series: 'podsvc_jobs_total{namespace="bad-deploys", instance="1", status="failed", reason="CrashLoop"}', values: 0+5x60}
      - {series: 'podsvc_jobs_total{namespace="bad-deploys", instance="1", status="failed", reason="Internal"}', values: 0x60}
    promql_expr_test:
      - expr: group by (namespace) (last_over_time(ALERTS{alertname="PodsvcInternalErrors", alertstate="firing"}[40m]))
        eval_time: 60m
        exp_samples:
          - {labels: '{namespace="one"}', value: 1}
          - {labels: '{namespace="before-first-scrape"}', value: 1}
          - {labels: '{namespace="after-reset"}', value: 1}
      - {expr: 'ALERTS{alertname="PodsvcInternalErrors"}', eval_time: 50m, exp_samples: []}

  - name: API server errors
    interval: 1m
    input_series:
      - {series: 'podsvc_kube_requests_total{namespace="failing", instance="1", code="200"}', values: 0+90x30}
      - {series: 'podsvc_kube_requests_total{namespace="failing", instance="1", code="503"}', values: 0+10x30}
      - {series: 'podsvc_kube_requests_total{namespace="throttled-and-reset", instance="1", code="200"}', values: 0+90x7 0+90x7 0+90x7 0+90x7}
      - {series: 'podsvc_kube_requests_total{namespace="throttled-and-reset", instance="1", code="429"}', values: 0+10x7 0+10x7 0+10x7 0+10x7}
      - {series: 'podsvc_kube_requests_total{namespace="follower-cut-off", instance="1", code="200"}', values: 0+6000x30}
      - {series: 'podsvc_kube_requests_total{namespace="follower-cut-off", instance="2", code="error"}', values: 0+30x30}
      - {series: 'podsvc_kube_requests_total{namespace="bad-token", instance="1", code="401"}', values: 0+30x30}
      - {series: 'podsvc_kube_requests_total{namespace="ordinary", instance="1", code="200"}', values: 0+30x30}
      - {series: 'podsvc_kube_requests_total{namespace="ordinary", instance="1", code="403"}', values: 0+30x30}
      - {series: 'podsvc_kube_requests_total{namespace="ordinary", instance="1", code="404"}', values: 0+30x30}
      - {series: 'podsvc_kube_requests_total{namespace="ordinary", instance="1", code="409"}', values: 0+30x30}
      - {series: 'podsvc_kube_requests_total{namespace="ordinary", instance="1", code="422"}', values: 0+30x30}
      - {series: 'podsvc_kube_requests_total{namespace="ordinary", instance="1", code="500"}', values: 0+1x30}
      - {series: 'podsvc_kube_requests_total{namespace="brief-outage", instance="1", code="200"}', values: 0+30x30}
      - {series: 'podsvc_kube_requests_total{namespace="brief-outage", instance="1", code="error"}', values: 0x9 100 200x19}
      - {series: 'podsvc_kube_requests_total{namespace="reset", instance="1", code="200"}', values: 9000+30x9 0+30x20}
      - {series: 'podsvc_kube_requests_total{namespace="reset", instance="1", code="500"}', values: 5000x9 0x20}
      - {series: 'podsvc_kube_requests_total{namespace="no-calls", instance="1", code="500"}', values: 0x30}
    promql_expr_test:
      - expr: group by (namespace) (last_over_time(ALERTS{alertname="PodsvcAPIServerErrors", alertstate="firing"}[1h]))
        eval_time: 30m
        exp_samples:
          - {labels: '{namespace="failing"}', value: 1}
          - {labels: '{namespace="throttled-and-reset"}', value: 1}
          - {labels: '{namespace="follower-cut-off"}', value: 1}
          - {labels: '{namespace="bad-token"}', value: 1}

  - name: unreadable records
    interval: 1m
    input_series:
      - {series: 'podsvc_job_records_unreadable{namespace="damaged", instance="1"}', values: 2x30}
      - {series: 'podsvc_job_records_unreadable{namespace="damaged", instance="2"}', values: 2x30}
      - {series: 'podsvc_job_records_unreadable{namespace="upgrade", instance="1"}', values: 0x4 3x5 stale}
      - {series: 'podsvc_job_records_unreadable{namespace="upgrade", instance="2"}', values: 0x30}
    promql_expr_test:
      - expr: group by (namespace) (last_over_time(ALERTS{alertname="PodsvcUnreadableRecords", alertstate="firing"}[1h]))
        eval_time: 30m
        exp_samples: [{labels: '{namespace="damaged"}', value: 1}]
    alert_rule_test:
      - alertname: PodsvcUnreadableRecords
        eval_time: 20m
        exp_alerts:
          - exp_labels: {namespace: damaged, severity: warning}
            exp_annotations:
              summary: podsvc cannot read some of its job records.
              description: "Records that are damaged or of a newer format: 2. Upgrade podsvc, or delete the Secrets that its log names."

  - name: jobs removed early
    interval: 1m
    input_series:
      - {series: 'podsvc_jobs_removed_early_total{namespace="roomy", limit="store_size"}', values: 0x60}
      - {series: 'podsvc_jobs_removed_early_total{namespace="full", limit="finished_jobs"}', values: 0x20 7x39}
      - {series: 'podsvc_jobs_removed_early_total{namespace="full at its first scrape", limit="store_size"}', values: _x20 7x39}
    promql_expr_test:
      - expr: group by (namespace) (last_over_time(ALERTS{alertname="PodsvcJobsRemovedEarly", alertstate="firing"}[1h]))
        eval_time: 60m
        exp_samples:
          - {labels: '{namespace="full"}', value: 1}
          - {labels: '{namespace="full at its first scrape"}', value: 1}
      - expr: ALERTS{alertname="PodsvcJobsRemovedEarly"}
        eval_time: 60m
        exp_samples: []

  - name: jobs refused
    interval: 1m
    input_series:
      - {series: 'podsvc_http_requests_total{namespace="roomy", method="POST", code="202"}', values: 0+5x60}
      - {series: 'podsvc_http_requests_total{namespace="many streams", method="GET", code="429"}', values: 0+5x60}
      - {series: 'podsvc_http_requests_total{namespace="full", method="POST", code="429"}', values: _x20 1x39}
    promql_expr_test:
      - expr: group by (namespace) (last_over_time(ALERTS{alertname="PodsvcJobsRefused", alertstate="firing"}[1h]))
        eval_time: 60m
        exp_samples: [{labels: '{namespace="full"}', value: 1}]
      - expr: ALERTS{alertname="PodsvcJobsRefused"}
        eval_time: 60m
        exp_samples: []

  - name: a store that refuses writes
    interval: 1m
    input_series:
      - {series: 'podsvc_store_write_failures_total{namespace="outage", cause="unavailable"}', values: 0+10x60}
      - {series: 'podsvc_store_write_failures_total{namespace="outage", cause="refused"}', values: 0x60}
      - {series: 'podsvc_store_write_failures_total{namespace="quota", cause="refused"}', values: 0x20 8x39}
      - {series: 'podsvc_store_write_failures_total{namespace="deleted", cause="gone"}', values: 0x20 0+40x39}
    promql_expr_test:
      - expr: group by (namespace) (last_over_time(ALERTS{alertname="PodsvcStoreRefusesWrites", alertstate="firing"}[1h]))
        eval_time: 60m
        exp_samples:
          - {labels: '{namespace="quota"}', value: 1}
          - {labels: '{namespace="deleted"}', value: 1}
      - expr: group by (namespace) (ALERTS{alertname="PodsvcStoreRefusesWrites"})
        eval_time: 60m
        exp_samples: [{labels: '{namespace="deleted"}', value: 1}]

  - name: unanswered queries about canaries
    interval: 1m
    input_series:
      - {series: 'podsvc_canary_queries_unanswered_total{namespace="answered"}', values: 0x60}
      - {series: 'podsvc_canary_queries_unanswered_total{namespace="a moment"}', values: 0x20 3x39}
      - {series: 'podsvc_canary_queries_unanswered_total{namespace="silent"}', values: 0x20 0+12x3 36x35}
    promql_expr_test:
      - expr: group by (namespace) (last_over_time(ALERTS{alertname="PodsvcCanaryQueriesUnanswered", alertstate="firing"}[1h]))
        eval_time: 60m
        exp_samples: [{labels: '{namespace="silent"}', value: 1}]
      - expr: ALERTS{alertname="PodsvcCanaryQueriesUnanswered"}
        eval_time: 60m
        exp_samples: []

  - name: processes that are down
    interval: 1m
    input_series:
      - {series: 'podsvc_processes{namespace="well", health="down"}', values: 0x30}
      - {series: 'podsvc_processes{namespace="well", health="degraded"}', values: 4x30}
      - {series: 'podsvc_processes{namespace="brief", health="down"}', values: 0x10 1x4 0x14}
      - {series: 'podsvc_processes{namespace="new leader", pod="a", health="down"}', values: 0x10 2x5 0x13}
      - {series: 'podsvc_processes{namespace="new leader", pod="b", health="down"}', values: 0x17 2x12}
    promql_expr_test:
      - expr: group by (namespace) (last_over_time(ALERTS{alertname="PodsvcProcessesDown", alertstate="firing"}[1h]))
        eval_time: 24m
        exp_samples: [{labels: '{namespace="new leader"}', value: 1}]

  - name: processes that stay degraded
    interval: 1m
    input_series:
      - {series: 'podsvc_processes{namespace="well", health="degraded"}', values: 0x30}
      - {series: 'podsvc_processes{namespace="brief", health="degraded"}', values: 0x5 1x10 0x13}
      - {series: 'podsvc_processes{namespace="counted", pod="a", health="degraded"}', values: 2x9 0x20}
      - {series: 'podsvc_processes{namespace="counted", pod="b", health="degraded"}', values: 0x10 2x19}
      # Its leader and its reason change. The worker's trouble passes, and another's follows it.
      - {series: 'podsvc_processes{namespace="named", health="degraded"}', values: 2x30}
      - {series: 'podsvc_processes{namespace="named", health="down"}', values: 1x30}
      - {series: 'podsvc_process_unwell{namespace="named", pod="a", app_namespace="shop", app_type="web", health="degraded", reason="CrashLoop"}', values: 1x9 stale}
      - {series: 'podsvc_process_unwell{namespace="named", pod="b", app_namespace="shop", app_type="web", health="degraded", reason="OOMKilled"}', values: _x11 1x19}
      - {series: 'podsvc_process_unwell{namespace="named", app_namespace="shop", app_type="worker", health="degraded", reason="CrashLoop"}', values: 1x9 stale}
      - {series: 'podsvc_process_unwell{namespace="named", app_namespace="blog", app_type="worker", health="degraded", reason="CrashLoop"}', values: _x10 1x9 stale}
      - {series: 'podsvc_process_unwell{namespace="named", app_namespace="blog", app_type="web", health="down", reason="CrashLoop"}', values: 1x30}
    promql_expr_test:
      - expr: group by (alertname, namespace, app_namespace, app_type) (last_over_time(ALERTS{alertname=~"PodsvcProcesses.*", alertstate="firing"}[1h]))
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="PodsvcProcessesDegraded", namespace="counted"}', value: 1}
          - {labels: '{alertname="PodsvcProcessesDegraded", namespace="named", app_namespace="shop", app_type="web"}', value: 1}
          - {labels: '{alertname="PodsvcProcessesDown", namespace="named", app_namespace="blog", app_type="web"}', value: 1}
    alert_rule_test:
      - alertname: PodsvcProcessesDegraded
        eval_time: 18m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: counted}
            exp_annotations:
              summary: Some apps have a process with a lasting problem.
              description: "Process types that are degraded: 2. GET /v1/apps?health=degraded names them, and each app's status says why."
          - exp_labels: {severity: warning, namespace: named, app_namespace: shop, app_type: web}
            exp_annotations:
              summary: Some apps have a process with a lasting problem.
              description: web is degraded in shop, and the app's status says why.
