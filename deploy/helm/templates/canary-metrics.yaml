{{- with .Values.canaryMetrics }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "podsvc.fullname" $ }}-canary-metrics
  namespace: {{ quote $.Release.Namespace }}
  labels: {{- include "podsvc.labels" $ | nindent 4 }}
data:
  metrics.yaml: {{ toYaml . | b64enc }}
{{- end }}
