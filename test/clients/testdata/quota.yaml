# The same, for a namespace whose quota allows 64Mi of memory limits.
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: too-large, annotations: {want: "down QuotaExceeded limits.memory"}}
spec:
  selector: {matchLabels: {name: too-large}}
  template:
    metadata: {labels: {name: too-large}}
    spec:
      containers: [{name: main, image: IMAGE, command: IDLE, resources: {limits: {memory: 1Gi}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: no-limits, annotations: {want: "down Rejected must specify"}}
spec:
  selector: {matchLabels: {name: no-limits}}
  template:
    metadata: {labels: {name: no-limits}}
    spec:
      containers: [{name: main, image: IMAGE, command: IDLE}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: too-large-set, annotations: {want: "down QuotaExceeded limits.memory"}}
spec:
  selector: {matchLabels: {name: too-large-set}}
  template:
    metadata: {labels: {name: too-large-set}}
    spec:
      containers: [{name: main, image: IMAGE, command: IDLE, resources: {limits: {memory: 1Gi}}}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: job-with-no-limits, annotations: {want: "down Rejected must specify"}}
spec:
  template:
    metadata: {labels: {name: job-with-no-limits}}
    spec:
      restartPolicy: Never
      containers: [{name: main, image: IMAGE, command: IDLE}]
