{{- $url := .Values.test.url | default (include "podsvc.url" .) | trimSuffix "/" | trimSuffix "/readyz" -}}
{{- /* Only the chart's certificate at the Service's name is known to match a CA. The request has no token. */ -}}
{{- $ca := and (not .Values.test.url) (include "podsvc.caConfigMap" .) -}}
{{- /* The image has no numeric user, which runAsNonRoot needs. OpenShift assigns one, and refuses any other. */ -}}
{{- $security := deepCopy (.Values.securityContext | default dict) -}}
{{- if not (or $security.runAsUser (.Values.podSecurityContext).runAsUser (.Capabilities.APIVersions.Has "security.openshift.io/v1")) -}}
{{- $_ := set $security "runAsUser" 65532 -}}
{{- end -}}
apiVersion: v1
kind: Pod
metadata:
  name: {{ include "podsvc.fullname" . }}-test
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "podsvc.testLabels" . | nindent 4 }}
  annotations:
    helm.sh/hook: test
    # The pod stays, for helm test --logs.
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  restartPolicy: Never
  automountServiceAccountToken: false
  {{- include "podsvc.podSettings" . | nindent 2 }}
  containers:
    - name: readyz
      image: {{ quote .Values.test.image }}
      command:
        - sh
        - -c
        - |
          if command -v curl >/dev/null; then exec curl -fsS {{ if $ca }}--cacert /etc/podsvc/ca.crt{{ else }}--insecure{{ end }} --max-time 30 "$0"; fi
          exec wget -O- "$0"
        - {{ printf "%s/readyz" $url | quote }}
      resources:
        requests: {cpu: 10m, memory: 16Mi}
        limits: {cpu: 500m, memory: 64Mi}
      securityContext: {{- toYaml $security | nindent 8 }}
  {{- with $ca }}
      volumeMounts:
        - {name: ca, mountPath: /etc/podsvc, readOnly: true}
  volumes:
    - name: ca
      configMap: {name: {{ . }}}
  {{- end }}
