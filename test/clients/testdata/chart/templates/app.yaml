apiVersion: v1
kind: Secret
metadata: {name: keys}
stringData: {KEY: value}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  {{- include "server" (dict "root" . "name" "web" "script" .Values.web.script) }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  {{- include "server" (dict "root" . "name" "db" "image" .Values.db.image) }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  {{- include "server" (dict "root" . "name" "agent" "secret" .Values.agent.secret) }}
---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate-{{ .Release.Revision }}}
spec:
  backoffLimit: 1
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: {{ quote .Values.image }}, command: [sh, -c, {{ quote .Values.migrate.script }}]}]
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  selector: {name: {{ .Values.service.selects }}}
  ports: [{port: 80, targetPort: http}]
