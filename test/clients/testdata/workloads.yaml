# Workloads as other tools make them. Each annotation "want" holds the health that podsvc check must
# come to report and, for an unwell one, the reason and words of the problem. IMAGE and IDLE are filled in.
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: sound, annotations: {want: "healthy"}}
spec:
  selector: {matchLabels: {name: sound}}
  template:
    metadata: {labels: {name: sound}}
    spec:
      containers: [{name: main, image: IMAGE, command: IDLE}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: scaled-down, annotations: {want: "stopped"}}
spec:
  selector: {matchLabels: {name: scaled-down}}
  replicas: 0
  template:
    metadata: {labels: {name: scaled-down}}
    spec:
      containers: [{name: main, image: IMAGE, command: IDLE}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: slow-start, annotations: {want: "rolling"}}
spec:
  selector: {matchLabels: {name: slow-start}}
  template:
    metadata: {labels: {name: slow-start}}
    spec:
      containers: [{name: main, image: IMAGE, command: IDLE, readinessProbe: {tcpSocket: {port: 80}, initialDelaySeconds: 900}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: second-container, annotations: {want: "down CrashLoop no database"}}
spec:
  selector: {matchLabels: {name: second-container}}
  template:
    metadata: {labels: {name: second-container, app: two, type: proxy}}
    spec:
      containers:
      - {name: two-proxy, image: IMAGE, command: IDLE}
      - {name: main, image: IMAGE, command: [sh, -c, "echo no database; sleep 1; exit 3"]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: no-command, annotations: {want: "down StartFailed absent"}}
spec:
  selector: {matchLabels: {name: no-command}}
  template:
    metadata: {labels: {name: no-command}}
    spec:
      containers: [{name: main, image: IMAGE, command: [absent]}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: init-exits, annotations: {want: "down CrashLoop setup"}}
spec:
  selector: {matchLabels: {name: init-exits}}
  template:
    metadata: {labels: {name: init-exits}}
    spec:
      initContainers: [{name: setup, image: IMAGE, command: ["false"]}]
      containers: [{name: main, image: IMAGE, command: IDLE}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: init-has-no-command, annotations: {want: "down StartFailed setup"}}
spec:
  selector: {matchLabels: {name: init-has-no-command}}
  template:
    metadata: {labels: {name: init-has-no-command}}
    spec:
      initContainers: [{name: setup, image: IMAGE, command: [absent]}]
      containers: [{name: main, image: IMAGE, command: IDLE}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: no-image, annotations: {want: "down ImageNotFound absent"}}
spec:
  selector: {matchLabels: {name: no-image}}
  template:
    metadata: {labels: {name: no-image}}
    spec:
      containers: [{name: main, image: IMAGE-absent}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: no-secret, annotations: {want: "down ConfigMissing keys"}}
spec:
  selector: {matchLabels: {name: no-secret}}
  template:
    metadata: {labels: {name: no-secret}}
    spec:
      containers: [{name: main, image: IMAGE, command: IDLE, envFrom: [{secretRef: {name: keys}}]}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: no-config-map, annotations: {want: "down MountFailed settings"}}
spec:
  selector: {matchLabels: {name: no-config-map}}
  template:
    metadata: {labels: {name: no-config-map}}
    spec:
      volumes: [{name: v, configMap: {name: settings}}]
      containers: [{name: main, image: IMAGE, command: IDLE, volumeMounts: [{name: v, mountPath: /v}]}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: no-such-node, annotations: {want: "down Unschedulable selector"}}
spec:
  selector: {matchLabels: {name: no-such-node}}
  template:
    metadata: {labels: {name: no-such-node}}
    spec:
      nodeSelector: {pool: none}
      containers: [{name: main, image: IMAGE, command: IDLE}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: no-device, annotations: {want: "down Unschedulable example.com/gpu"}}
spec:
  selector: {matchLabels: {name: no-device}}
  template:
    metadata: {labels: {name: no-device}}
    spec:
      containers: [{name: main, image: IMAGE, command: IDLE, resources: {limits: {example.com/gpu: 1}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: one-to-a-node, annotations: {want: "degraded Unschedulable anti-affinity"}}
spec:
  selector: {matchLabels: {name: one-to-a-node}}
  replicas: 2
  template:
    metadata: {labels: {name: one-to-a-node}}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/os, labelSelector: {matchLabels: {name: one-to-a-node}}}]
      containers: [{name: main, image: IMAGE, command: IDLE}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: never-ready, annotations: {want: "down ReadinessFailed refused"}}
spec:
  selector: {matchLabels: {name: never-ready}}
  template:
    metadata: {labels: {name: never-ready}}
    spec:
      containers: [{name: main, image: IMAGE, command: IDLE, readinessProbe: {tcpSocket: {port: 80}, initialDelaySeconds: 1}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: wrong-liveness-port, annotations: {want: "degraded LivenessFailed 8001"}}
spec:
  selector: {matchLabels: {name: wrong-liveness-port}}
  template:
    metadata: {labels: {name: wrong-liveness-port}}
    spec:
      terminationGracePeriodSeconds: 900
      containers: [{name: main, image: IMAGE, command: [sleep, "9999"], livenessProbe: {tcpSocket: {port: 8001}, periodSeconds: 2}}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: sound-set, annotations: {want: "healthy"}}
spec:
  selector: {matchLabels: {name: sound-set}}
  template:
    metadata: {labels: {name: sound-set}}
    spec:
      containers: [{name: main, image: IMAGE, command: IDLE}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: no-storage-class, annotations: {want: "down Unschedulable storageclass"}}
spec:
  selector: {matchLabels: {name: no-storage-class}}
  volumeClaimTemplates:
  - metadata: {name: data}
    spec: {storageClassName: absent, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
  template:
    metadata: {labels: {name: no-storage-class}}
    spec:
      containers: [{name: main, image: IMAGE, command: IDLE, volumeMounts: [{name: data, mountPath: /data}]}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: sound-daemon, annotations: {want: "healthy"}}
spec:
  selector: {matchLabels: {name: sound-daemon}}
  template:
    metadata: {labels: {name: sound-daemon}}
    spec:
      containers: [{name: main, image: IMAGE, command: IDLE}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: no-account, annotations: {want: "down Rejected absent"}}
spec:
  selector: {matchLabels: {name: no-account}}
  template:
    metadata: {labels: {name: no-account}}
    spec:
      serviceAccountName: absent
      containers: [{name: main, image: IMAGE, command: IDLE}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: completed, annotations: {want: "healthy"}}
spec:
  template:
    metadata: {labels: {name: completed}}
    spec:
      restartPolicy: Never
      containers: [{name: main, image: IMAGE, command: ["true"]}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: gave-up, annotations: {want: "down NonZeroExit bad row"}}
spec:
  backoffLimit: 1
  template:
    metadata: {labels: {name: gave-up}}
    spec:
      restartPolicy: Never
      containers: [{name: main, image: IMAGE, command: [sh, -c, "echo bad row; sleep 1; exit 2"]}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: gave-up-and-left-no-pod, annotations: {want: "down NonZeroExit BackoffLimitExceeded"}}
spec:
  backoffLimit: 1
  template:
    metadata: {labels: {name: gave-up-and-left-no-pod}}
    spec:
      restartPolicy: OnFailure
      containers: [{name: main, image: IMAGE, command: ["false"]}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: too-slow, annotations: {want: "down TimedOut activeDeadlineSeconds"}}
spec:
  activeDeadlineSeconds: 5
  template:
    metadata: {labels: {name: too-slow}}
    spec:
      restartPolicy: Never
      containers: [{name: main, image: IMAGE, command: IDLE}]
---
apiVersion: v1
kind: Pod
metadata: {name: done, annotations: {want: "healthy"}}
spec:
  restartPolicy: Never
  containers: [{name: main, image: IMAGE, command: ["true"]}]
---
apiVersion: v1
kind: Pod
metadata: {name: failed, annotations: {want: "down NonZeroExit code 1"}}
spec:
  restartPolicy: Never
  containers: [{name: main, image: IMAGE, command: ["false"]}]
