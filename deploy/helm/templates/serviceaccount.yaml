apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "podsvc.fullname" . }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "podsvc.labels" . | nindent 4 }}
