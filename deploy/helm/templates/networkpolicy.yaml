{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "podsvc.fullname" . }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "podsvc.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "podsvc.selectorLabels" . | nindent 6 }}
  # Egress stays open: the addresses of the API server and of Prometheus differ from cluster to cluster.
  policyTypes: [Ingress]
  ingress:
    - ports:
        - {port: 8080, protocol: TCP}
      from:
        - podSelector:
            matchLabels: {{- include "podsvc.testLabels" . | nindent 14 }}
        {{- with .Values.networkPolicy.from }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
{{- end }}
