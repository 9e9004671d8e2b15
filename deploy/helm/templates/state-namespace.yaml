{{- if .Values.createStateNamespace }}
{{- $name := include "podsvc.stateNamespace" . }}
{{- $live := lookup "v1" "Namespace" "" $name }}
{{- $annotations := dig "metadata" "annotations" dict $live }}
{{- $owner := printf "%s/%s" (get $annotations "meta.helm.sh/release-namespace") (get $annotations "meta.helm.sh/release-name") }}
{{- /* Helm refuses to take over what it did not make for this release, so such a namespace is used as it is. */}}
{{- if or (not $live) (eq $owner (printf "%s/%s" .Release.Namespace .Release.Name)) }}
apiVersion: v1
kind: Namespace
metadata:
  name: {{ quote $name }}
  labels:
    {{- include "podsvc.labels" . | nindent 4 }}
    pod-security.kubernetes.io/enforce: restricted
    # An unfinished job that came back from a backup would be carried out again.
    velero.io/exclude-from-backup: "true"
  annotations:
    # The jobs outlast the release.
    helm.sh/resource-policy: keep
{{- else if and (ne $owner "/") (not (include "podsvc.string" .Values.stateNamespace)) }}
{{- fail (printf "namespace %s belongs to release %s; set stateNamespace to another name, or to this one to take over its jobs" $name $owner) }}
{{- end }}
{{- end }}
