{{- if .Values.podDisruptionBudget.enabled }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "podsvc.fullname" . }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "podsvc.labels" . | nindent 4 }}
spec:
  # Unlike minAvailable, this lets a lone replica's node be drained.
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "podsvc.selectorLabels" . | nindent 6 }}
{{- end }}
