{{- /* Refuses values that the schema cannot judge, or could not explain. */ -}}
{{- $state := include "podsvc.stateNamespace" . }}
{{- if or (has $state (list .Release.Namespace "default")) (hasPrefix "kube-" $state) }}
{{- fail (printf "stateNamespace cannot be %s: podsvc may list the Secrets there, and whoever writes one can make it run any job. Give it a namespace of its own" $state) }}
{{- end }}

{{- range include "podsvc.namespaces" . | splitList "," }}
{{- if or (has . (list $state $.Release.Namespace)) (hasPrefix "kube-" .) }}
{{- fail (printf "namespaces cannot have %s: podsvc never serves kube-*, its own namespace or the state namespace" .) }}
{{- end }}
{{- end }}

{{- $tokens := include "podsvc.string" .Values.auth.tokenSecret }}
{{- if and (eq .Values.auth.mode "token") (not $tokens) }}
{{- fail "auth.mode token needs auth.tokenSecret: a Secret whose key \"tokens\" has one token a line" }}
{{- else if and (ne .Values.auth.mode "token") $tokens }}
{{- fail (printf "auth.tokenSecret would be ignored, since auth.mode is %s; set auth.mode to token" .Values.auth.mode) }}
{{- end }}

{{- if include "podsvc.string" .Values.tls.secretName }}
{{- if eq (include "podsvc.scheme" .) "http" }}
{{- fail "tls.secretName would be ignored, since tls.enabled is false; leave out one of them" }}
{{- else if .Values.tls.extraNames }}
{{- fail "tls.extraNames would be ignored, since tls.secretName brings a certificate of your own" }}
{{- end }}
{{- end }}

{{- /* The roles, mounts and probes follow these flags. */ -}}
{{- $owned := dict "--listen" "service.port" "--namespaces" "namespaces" "--state-namespace" "stateNamespace"
  "--heritage" "heritage" "--allow-fields" "allowFields" "--auth" "auth.mode" "--token-file" "auth.tokenSecret" "--tls-cert" "tls.secretName"
  "--tls-key" "tls.secretName" "--plain-http" "tls.enabled" "--shutdown-delay" "shutdownDelaySeconds"
  "--canary-metrics" "canaryMetrics" }}
{{- range .Values.extraArgs }}
{{- $flag := toString . | splitList "=" | first }}
{{- with get $owned $flag }}
{{- fail (printf "extraArgs cannot have %s; set the value %s" $flag .) }}
{{- end }}
{{- end }}
