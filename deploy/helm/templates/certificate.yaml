{{- /* The chart's own CA, and the certificate that it signs. An upgrade reads them back, and
keeps them even while they are not in use, since callers have copies of the CA. */ -}}
{{- $name := include "podsvc.fullname" . }}
{{- $secret := include "podsvc.generatedSecret" . }}
{{- $live := lookup "v1" "Secret" .Release.Namespace $secret }}
{{- if or $live (include "podsvc.caConfigMap" .) }}
{{- $data := get $live "data" | default dict }}
{{- $days := 3650 }}

{{- /* The loopback names are for kubectl port-forward. */}}
{{- $host := include "podsvc.host" . }}
{{- $names := list $name (printf "%s.%s" $name .Release.Namespace) $host (printf "%s.cluster.local" $host) "localhost" "127.0.0.1" "::1" }}
{{- $names = concat $names (.Values.tls.extraNames | default list) | uniq }}

{{- if not (hasKey $data "ca.key") }}
{{- $ca := genCA "podsvc CA" $days }}
{{- $data = dict "ca.crt" (b64enc $ca.Cert) "ca.key" (b64enc $ca.Key) }}
{{- end }}

{{- if or (not (hasKey $data "tls.crt")) (ne (join "," $names) (dig "metadata" "annotations" "podsvc.io/names" "" $live)) }}
{{- $addresses := list }}
{{- $hosts := list }}
{{- range $names }}
{{- if regexMatch "^[0-9.]+$|:" . }}{{ $addresses = append $addresses . }}{{ else }}{{ $hosts = append $hosts . }}{{ end }}
{{- end }}
{{- $signed := genSignedCert "podsvc" $addresses $hosts $days (buildCustomCert (get $data "ca.crt") (get $data "ca.key")) }}
{{- $data = merge (dict "tls.crt" (b64enc $signed.Cert) "tls.key" (b64enc $signed.Key)) $data }}
{{- end }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $secret }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "podsvc.labels" . | nindent 4 }}
  annotations:
    # A rollback to a revision from before TLS would otherwise delete the CA.
    helm.sh/resource-policy: keep
    podsvc.io/names: {{ join "," $names | quote }}
type: kubernetes.io/tls
data: {{- toYaml $data | nindent 2 }}
{{- with include "podsvc.caConfigMap" . }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ . }}
  namespace: {{ quote $.Release.Namespace }}
  labels: {{- include "podsvc.labels" $ | nindent 4 }}
data:
  ca.crt: {{ get $data "ca.crt" | b64dec | quote }}
{{- end }}
{{- end }}
