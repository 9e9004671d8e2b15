{{- $url := .Values.test.url | default (include "podsvc.url" .) | trimSuffix "/" | trimSuffix "/readyz" -}}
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
      # The certificate goes unchecked: the request has no token, and the image has no CA for it.
      command:
        - sh
        - -c
        - |
          if command -v curl >/dev/null; then exec curl -fsS --insecure --max-time 30 "$0"; fi
          exec wget -O- "$0"
        - {{ printf "%s/readyz" $url | quote }}
      resources:
        requests: {cpu: 10m, memory: 16Mi}
        limits: {cpu: 500m, memory: 64Mi}
      {{- with .Values.securityContext }}
      securityContext: {{- toYaml . | nindent 8 }}
      {{- end }}
