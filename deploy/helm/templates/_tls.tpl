{{/* With --reuse-values, a release from before tls.enabled lacks it, so only false turns TLS off. */}}
{{- define "podsvc.scheme" -}}
{{ if eq (toString .Values.tls.enabled) "false" }}http{{ else }}https{{ end }}
{{- end -}}

{{- define "podsvc.generatedSecret" -}}
{{ include "podsvc.fullname" . }}-generated-tls
{{- end -}}

{{/* The Secret whose certificate podsvc serves. Empty without TLS. */}}
{{- define "podsvc.tlsSecret" -}}
{{- if eq (include "podsvc.scheme" .) "https" -}}
{{ include "podsvc.string" .Values.tls.secretName | default (include "podsvc.generatedSecret" .) }}
{{- end -}}
{{- end -}}

{{/* The ConfigMap with the chart's CA. Empty unless podsvc serves the chart's certificate. */}}
{{- define "podsvc.caConfigMap" -}}
{{- if eq (include "podsvc.tlsSecret" .) (include "podsvc.generatedSecret" .) -}}
{{ include "podsvc.fullname" . }}-ca
{{- end -}}
{{- end -}}
