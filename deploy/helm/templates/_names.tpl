{{/* The name of the Deployment, the Service and the rest. It always has "podsvc" in it, which the alerts select by. */}}
{{- define "podsvc.fullname" -}}
{{- $name := .Release.Name | replace "." "-" -}}
{{- if regexMatch "^[0-9]" $name -}}
podsvc-{{ $name }}
{{- else if contains "podsvc" $name -}}
{{ $name }}
{{- else -}}
{{ $name }}-podsvc
{{- end -}}
{{- end -}}

{{/* The start of the names of roles and bindings, which share the cluster and the app namespaces with other releases. */}}
{{- define "podsvc.rbacName" -}}
podsvc:{{ .Release.Namespace }}:{{ .Release.Name }}
{{- end -}}

{{- define "podsvc.stateNamespace" -}}
{{- $given := include "podsvc.string" .Values.stateNamespace -}}
{{- $stem := list .Release.Namespace (include "podsvc.fullname" .) | uniq | join "-" -}}
{{- if gt (len $stem) 57 -}}
{{- $stem = printf "%s-%s" (trunc 48 $stem) (sha256sum $stem | trunc 8) -}}
{{- end -}}
{{ $given | default (printf "%s-state" $stem) }}
{{- end -}}

{{- define "podsvc.host" -}}
{{ include "podsvc.fullname" . }}.{{ .Release.Namespace }}.svc
{{- end -}}

{{- define "podsvc.url" -}}
{{ include "podsvc.scheme" . }}://{{ include "podsvc.host" . }}:{{ int .Values.service.port }}
{{- end -}}

{{- define "podsvc.selectorLabels" -}}
app.kubernetes.io/name: podsvc
app.kubernetes.io/instance: {{ quote .Release.Name }}
{{- end -}}

{{/* The test's pod must stay out of the Service and the disruption budget. */}}
{{- define "podsvc.testLabels" -}}
app.kubernetes.io/name: podsvc-test
app.kubernetes.io/instance: {{ quote .Release.Name }}
{{- end -}}

{{- define "podsvc.labels" -}}
{{ include "podsvc.selectorLabels" . }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" | quote }}
{{- end -}}

{{/* The chart's labels over the user's. Takes (list $ labels). */}}
{{- define "podsvc.labelsWith" -}}
{{ include "podsvc.strings" (merge (include "podsvc.labels" (first .) | fromYaml) (last . | default dict)) }}
{{- end -}}
