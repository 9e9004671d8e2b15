# The web process becomes ready, and dies a few seconds later. Its canary stops the release, and the old pods serve on.
version: v2
image: localhost:5000/busybox:1
envs:
  PORT: 8000
command: [sh, -c]
release_command:
  command: [echo, 3 tables migrated]
processes:
  web:
    args: ["echo shop v2 >/tmp/index.html; httpd -p $PORT -h /tmp; sleep 4; echo the connection pool is exhausted; exit 7"]
    routable: true
    healthcheck:
      readinessProbe: {tcpSocket: {port: 8000}, initialDelaySeconds: 0, periodSeconds: 1}
  worker:
    args: ["trap exit TERM; sleep 999999 & wait"]
