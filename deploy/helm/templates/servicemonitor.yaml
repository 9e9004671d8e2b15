{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "podsvc.fullname" . }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "podsvc.labelsWith" (list . .Values.serviceMonitor.labels) | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "podsvc.selectorLabels" . | nindent 6 }}
  endpoints:
    - port: {{ include "podsvc.scheme" . }}
      scheme: {{ include "podsvc.scheme" . }}
      path: /metrics
      interval: {{ .Values.serviceMonitor.interval }}
      {{- with include "podsvc.tlsSecret" . }}
      tlsConfig:
        {{- with $.Values.serviceMonitor.tlsConfig }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        serverName: {{ include "podsvc.host" $ }}
        ca:
          {{- with include "podsvc.caConfigMap" $ }}
          configMap: {name: {{ . }}, key: ca.crt}
          {{- else }}
          secret: {name: {{ quote . }}, key: ca.crt}
          {{- end }}
        {{- end }}
      {{- end }}
{{- end }}
