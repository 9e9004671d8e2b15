{{- range $kind, $each := .Values.kinds }}
{{- range $i := until (int $each.count) }}
{{- $name := printf "%s-%d" (lower $kind) $i }}
---
apiVersion: apps/v1
kind: {{ $kind }}
metadata: {name: {{ $name }}}
spec:
  {{- with $each.replicas }}
  replicas: {{ . }}
  {{- end }}
  selector: {matchLabels: {app.kubernetes.io/name: {{ $name }}}}
  template:
    metadata: {labels: {app.kubernetes.io/name: {{ $name }}, app.kubernetes.io/instance: {{ $.Release.Name }}}}
    spec:
      containers:
      - name: main
        image: registry.example.com/{{ $name }}:1
        ports: [{name: http, containerPort: 8000}]
        readinessProbe: {httpGet: {path: /ready, port: http}}
        livenessProbe: {httpGet: {path: /alive, port: http}}
        resources: {requests: {cpu: 10m, memory: 16Mi}}
        env:
        {{- range until 20 }}
        - {name: SETTING_{{ . }}, value: "https://service.example.com/{{ $name }}/{{ . }}"}
        {{- end }}
---
apiVersion: v1
kind: Service
metadata: {name: {{ $name }}}
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: {{ $name }}}
  ports: [{port: 80, targetPort: http}]
{{- end }}
{{- end }}
