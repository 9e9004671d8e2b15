{{- include "podsvc.grant" (list . "state" (include "podsvc.stateNamespace" .) (include "podsvc.stateRules" .)) }}

{{- range .Values.namespaces }}
{{- include "podsvc.grant" (list $ "apps" (include "podsvc.string" .) (include "podsvc.appRules" $)) }}
{{- else }}
{{- include "podsvc.grant" (list . "apps" "" (print (include "podsvc.appRules" .) (include "podsvc.namespaceRules" .))) }}
{{- end }}

{{- if eq .Values.auth.mode "kubernetes" }}
{{- include "podsvc.grant" (list . "reviews" "" (include "podsvc.reviewRules" .)) }}
{{- end }}
