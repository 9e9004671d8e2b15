apiVersion: v1
kind: Service
metadata:
  name: {{ include "podsvc.fullname" . }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "podsvc.labels" . | nindent 4 }}
  {{- with .Values.service.annotations }}
  annotations: {{- include "podsvc.strings" . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "podsvc.selectorLabels" . | nindent 4 }}
  ports:
    - name: {{ include "podsvc.scheme" . }}
      port: {{ int .Values.service.port }}
      targetPort: api
