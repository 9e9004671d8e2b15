{{- if (.Values.flowSchema | default dict).enabled }}
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: podsvc.{{ .Release.Namespace }}.{{ .Release.Name }}
  labels: {{- include "podsvc.labels" . | nindent 4 }}
spec:
  # Kubernetes gives this level only to its own components. Without it, the Lease's renewals
  # queue with the calls of every other service account, and podsvc's jobs stop when they are late.
  priorityLevelConfiguration:
    name: leader-election
  matchingPrecedence: 1000
  distinguisherMethod:
    type: ByUser
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount:
            name: {{ include "podsvc.fullname" . }}
            namespace: {{ quote .Release.Namespace }}
      resourceRules:
        - apiGroups: [coordination.k8s.io]
          resources: [leases]
          verbs: [get, create, update]
          namespaces: [{{ include "podsvc.stateNamespace" . | quote }}]
{{- end }}
