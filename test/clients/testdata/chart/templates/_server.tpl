{{/* The selector and the pod template of a web server that first runs a script. */}}
{{- define "server" }}
  selector: {matchLabels: {name: {{ .name }}}}
  template:
    metadata: {labels: {name: {{ .name }}, revision: {{ quote .root.Release.Revision }}}}
    spec:
      containers:
      - name: main
        image: {{ .image | default .root.Values.image }}
        command: [sh, -c, "{{ .script | default "true" }}; echo ok >/tmp/index.html; trap exit TERM; httpd -f -p 8000 -h /tmp & wait"]
        envFrom: [{secretRef: {name: {{ .secret | default "keys" }}}}]
        ports: [{name: http, containerPort: 8000}]
        readinessProbe: {httpGet: {port: http}, periodSeconds: 2}
{{- end }}
