{{- if .Values.dashboard.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "podsvc.fullname" . }}-dashboard
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "podsvc.labelsWith" (list . .Values.dashboard.labels) | nindent 4 }}
data:
  podsvc.json: {{ .Files.Get "files/dashboard.json" | toJson }}
{{- end }}
