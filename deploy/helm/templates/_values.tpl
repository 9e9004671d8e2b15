{{/* A scalar as text. Helm reads 20260101 as a number, which would print as 2.0260101e+07. */}}
{{- define "podsvc.string" -}}
{{- if kindIs "float64" . }}{{ int64 . }}{{ else if not (kindIs "invalid" .) }}{{ . }}{{ end -}}
{{- end -}}

{{/* A map of scalars as YAML whose values are all strings. */}}
{{- define "podsvc.strings" -}}
{{- $strings := dict -}}
{{- range $key, $value := . }}{{ $_ := set $strings $key (include "podsvc.string" $value) }}{{ end -}}
{{ toYaml $strings }}
{{- end -}}

{{/* The app namespaces, joined by commas. */}}
{{- define "podsvc.namespaces" -}}
{{- range $i, $name := .Values.namespaces }}{{ if $i }},{{ end }}{{ include "podsvc.string" $name }}{{ end -}}
{{- end -}}

{{/* 90% of a quantity, in bytes. The rest is for memory that Go's collector does not count. */}}
{{- define "podsvc.goMemoryLimit" -}}
{{- $quantity := include "podsvc.string" . -}}
{{- $number := regexFind "^[0-9.]+" $quantity -}}
{{- $units := dict "" 1 "k" 1e3 "M" 1e6 "G" 1e9 "T" 1e12 "Ki" 1024 "Mi" 1048576 "Gi" 1073741824 "Ti" 1099511627776 -}}
{{ mulf $number (get $units (trimPrefix $number $quantity)) 0.9 | int64 }}
{{- end -}}

{{/* What podsvc's pods and the test's have in common. */}}
{{- define "podsvc.podSettings" -}}
# Links to Services called podsvc-* would be variables called PODSVC_*, where podsvc looks for its flags.
enableServiceLinks: false
{{- with .Values.imagePullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ include "podsvc.string" .name | quote }}
  {{- end }}
{{- end }}
{{- with .Values.podSecurityContext }}
securityContext: {{- toYaml . | nindent 2 }}
{{- end }}
{{- with .Values.nodeSelector }}
nodeSelector: {{- include "podsvc.strings" . | nindent 2 }}
{{- end }}
{{- with .Values.tolerations }}
tolerations: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end -}}
