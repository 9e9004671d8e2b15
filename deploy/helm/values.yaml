# Quote a tag or a name that looks like a number: YAML reads 1.10 as 1.1, and 010 as 8.

# Every replica serves the API, and one of them runs the jobs.
replicaCount: 2

image:
  # No image is published: build the Dockerfile, push it, and name it here.
  repository: podsvc
  # Empty stands for the chart's appVersion.
  tag: ""
  # Always, IfNotPresent or Never.
  pullPolicy: IfNotPresent
# Secrets for a private registry, as in [{name: regcred}].
imagePullSecrets: []

# The app namespaces, which must exist. podsvc gets a Role in each and serves no other.
# With none, it gets a ClusterRole and serves all but kube-*, its own and the state namespace.
namespaces: []
# Holds the job records and the Lease. Keep nothing else there, since podsvc may list its Secrets.
# Empty stands for <namespace>-<Deployment's name>-state, or <namespace>-state if the two are the same.
# Changing it leaves all jobs behind.
stateNamespace: ""
# Create the state namespace if it is absent. It outlasts the release.
createStateNamespace: true
# podsvc sees and touches only pods, Deployments and CronJobs whose heritage label has this value.
heritage: deis
# Which of volumes, tolerations, service_account and env_from requests may use. They reach data and nodes that no other field does.
allowFields: []
# Names each unwell process type and its namespace in /metrics, and so in the alerts. /metrics needs no token.
metricsByApp: false
# Has Prometheus judge each canary: the content of the file for --canary-metrics, which docs/configuration.md describes.
# It is kept in a Secret, since its url may hold a password. A change restarts the replicas.
canaryMetrics: {}
#  url: http://prometheus.monitoring:9090
#  metrics:
#    - name: errors a second
#      query: sum(rate(http_errors_total{namespace="$namespace", pod=~"$pods"}[1m]))
#      max: 0.5

auth:
  # Who may call: kubernetes (a service account, with its own rights), token or none.
  mode: kubernetes
  # For mode token: a Secret in the release's namespace whose key "tokens" has one token a line.
  tokenSecret: ""

tls:
  # The port speaks HTTPS only. Turn this off only if a mesh or a proxy encrypts the traffic.
  enabled: true
  # A kubernetes.io/tls Secret in the release's namespace. With none, the chart makes a certificate for ten years,
  # and publishes its CA in the ConfigMap <Deployment's name>-ca. It reads them back at each upgrade, so bring
  # your own if you render the chart with no cluster, as helm template and Argo CD do.
  secretName: ""
  # Host names and IP addresses for the chart's certificate, beside those of the Service and of loopback.
  extraNames: []

# More flags of podsvc serve, as in ["--job-ttl=72h"]. Those that have a value in this file are refused.
extraArgs: []
# More environment variables of the container, as in a pod's env.
extraEnv: []
# How long a stopping replica keeps serving, while it is taken out of the Service.
# The pod's termination grace period is 25 s longer.
shutdownDelaySeconds: 5

# The default limit of 10,000 open jobs takes about 300 MiB, and the memory limit leaves room for a full store beside them.
# GOMEMLIMIT is set to 90% of the memory limit.
resources:
  requests:
    cpu: 100m
    memory: 320Mi
  limits:
    memory: 768Mi

service:
  # ClusterIP, NodePort or LoadBalancer.
  type: ClusterIP
  # The Service's port. The pods always listen on 8080.
  port: 8080
  # Annotations of the Service.
  annotations: {}

podDisruptionBudget:
  # Let a drain evict only one replica at a time.
  enabled: true

flowSchema:
  # Give the calls for podsvc's Lease the API server's leader-election priority, so that an overload does not stop the jobs.
  enabled: false

# More annotations of the pods.
podAnnotations: {}
# More labels of the pods. They cannot replace the chart's own.
podLabels: {}
# The pod's security context. With securityContext, it passes Pod Security's restricted level.
# It names no user, so that the cluster can assign one, as OpenShift does. The image's own is 65532.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
# The container's security context.
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
# The pods' PriorityClass.
priorityClassName: ""
# Labels that a node must have.
nodeSelector: {}
# Taints that the pods tolerate.
tolerations: []
# The pods' affinity.
affinity: {}
# With none, the replicas spread over the nodes as far as those allow.
topologySpreadConstraints: []

networkPolicy:
  # Admit only the peers below, and the pod of helm test.
  enabled: false
  # NetworkPolicy peers: the controller, and Prometheus. The default is each pod of the release's namespace.
  from:
    - podSelector: {}

serviceMonitor:
  # Have the Prometheus Operator scrape each replica.
  enabled: false
  # Labels by which your Prometheus selects ServiceMonitors.
  labels: {}
  # The time between scrapes.
  interval: 30s
  # How Prometheus checks the certificate: an endpoint's tlsConfig.
  # With none, it checks for <Service>.<namespace>.svc against the chart's CA, or the ca.crt of tls.secretName.
  tlsConfig: {}

prometheusRule:
  # Install the alerts of files/alerts.yaml for the Prometheus Operator.
  enabled: false
  # Labels by which your Prometheus selects PrometheusRules.
  labels: {}

dashboard:
  # Install files/dashboard.json as a ConfigMap.
  enabled: false
  # Labels by which Grafana's sidecar finds it.
  labels:
    grafana_dashboard: "1"

test:
  # helm test fetches /readyz from this address, as in https://10.0.0.7:8080, and does not check the certificate.
  # Empty stands for the Service, whose certificate it checks if the chart made it.
  url: ""
  # An image with a shell and curl. Without TLS, wget will do in place of curl.
  image: curlimages/curl:8.11.1
