{{- $tls := include "podsvc.tlsSecret" . }}
{{- $tokens := include "podsvc.string" .Values.auth.tokenSecret }}
{{- $annotations := .Values.podAnnotations | default dict | deepCopy }}
{{- /* podsvc reads that file only at start-up, so a change must replace the pods. */}}
{{- with .Values.canaryMetrics }}{{ $_ := set $annotations "checksum/canary-metrics" (toYaml . | sha256sum) }}{{ end }}
{{- $scheme := include "podsvc.scheme" . | upper }}
{{- $memory := dig "limits" "memory" "" (.Values.resources | default dict) }}
{{- range .Values.extraEnv }}{{ if eq .name "GOMEMLIMIT" }}{{ $memory = "" }}{{ end }}{{ end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "podsvc.fullname" . }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "podsvc.labels" . | nindent 4 }}
spec:
  replicas: {{ int .Values.replicaCount }}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {{- include "podsvc.selectorLabels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "podsvc.labelsWith" (list . .Values.podLabels) | nindent 8 }}
      {{- with $annotations }}
      annotations: {{- include "podsvc.strings" . | nindent 8 }}
      {{- end }}
    spec:
      # No hostNetwork or hostname: replicas tell each other apart in the Lease by their host names.
      serviceAccountName: {{ include "podsvc.fullname" . }}
      # After the delay, requests get 10 s to finish.
      terminationGracePeriodSeconds: {{ add .Values.shutdownDelaySeconds 25 }}
      {{- include "podsvc.podSettings" . | nindent 6 }}
      {{- with include "podsvc.string" .Values.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      {{- with .Values.affinity }}
      affinity: {{- toYaml . | nindent 8 }}
      {{- end }}
      topologySpreadConstraints:
        {{- with .Values.topologySpreadConstraints }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        {{- /* The scheduler's spread passes over a node that lacks any one key, and not all have a zone. */}}
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "podsvc.selectorLabels" . | nindent 14 }}
          matchLabelKeys: [pod-template-hash]
        {{- end }}
      containers:
        - name: podsvc
          image: {{ printf "%s:%s" .Values.image.repository (include "podsvc.string" .Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - serve
            - --listen=:8080
            - --state-namespace={{ include "podsvc.stateNamespace" . }}
            {{- with include "podsvc.namespaces" . }}
            - --namespaces={{ . }}
            {{- end }}
            - --heritage={{ include "podsvc.string" .Values.heritage }}
            {{- with .Values.allowFields }}
            - --allow-fields={{ join "," . }}
            {{- end }}
            {{- if .Values.metricsByApp }}
            - --metrics-by-app
            {{- end }}
            {{- if .Values.canaryMetrics }}
            - --canary-metrics=/etc/podsvc/canary-metrics/metrics.yaml
            {{- end }}
            - --auth={{ .Values.auth.mode }}
            {{- if $tokens }}
            - --token-file=/etc/podsvc/auth/tokens
            {{- end }}
            {{- if $tls }}
            - --tls-cert=/etc/podsvc/tls/tls.crt
            - --tls-key=/etc/podsvc/tls/tls.key
            {{- else }}
            - --plain-http
            {{- end }}
            - --shutdown-delay={{ int .Values.shutdownDelaySeconds }}s
            {{- range .Values.extraArgs }}
            - {{ include "podsvc.string" . | quote }}
            {{- end }}
          {{- if or $memory .Values.extraEnv }}
          env:
            {{- with $memory }}
            - name: GOMEMLIMIT
              value: {{ include "podsvc.goMemoryLimit" . | quote }}
            {{- end }}
            {{- range .Values.extraEnv }}
            - name: {{ quote .name }}
              {{- with .valueFrom }}
              valueFrom: {{- toYaml . | nindent 16 }}
              {{- else }}
              value: {{ include "podsvc.string" .value | quote }}
              {{- end }}
            {{- end }}
          {{- end }}
          ports:
            - {name: api, containerPort: 8080}
          livenessProbe:
            httpGet: {path: /healthz, port: api, scheme: {{ $scheme }}}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: api, scheme: {{ $scheme }}}
            periodSeconds: 2
            timeoutSeconds: 5
          terminationMessagePolicy: FallbackToLogsOnError
          {{- with .Values.resources }}
          resources: {{- toYaml . | nindent 12 }}
          {{- end }}
          {{- with .Values.securityContext }}
          securityContext: {{- toYaml . | nindent 12 }}
          {{- end }}
      {{- if or $tls $tokens .Values.canaryMetrics }}
          # Whole folders, since a subPath mount would not follow changes to the Secret.
          volumeMounts:
            {{- if $tls }}
            - {name: tls, mountPath: /etc/podsvc/tls, readOnly: true}
            {{- end }}
            {{- if $tokens }}
            - {name: auth, mountPath: /etc/podsvc/auth, readOnly: true}
            {{- end }}
            {{- if .Values.canaryMetrics }}
            - {name: canary-metrics, mountPath: /etc/podsvc/canary-metrics, readOnly: true}
            {{- end }}
      volumes:
        {{- with $tls }}
        - name: tls
          secret:
            secretName: {{ quote . }}
            items: [{key: tls.crt, path: tls.crt}, {key: tls.key, path: tls.key}]
        {{- end }}
        {{- with $tokens }}
        - name: auth
          secret:
            secretName: {{ quote . }}
            items: [{key: tokens, path: tokens}]
        {{- end }}
        {{- if .Values.canaryMetrics }}
        - name: canary-metrics
          secret:
            secretName: {{ include "podsvc.fullname" . }}-canary-metrics
        {{- end }}
      {{- end }}
