# A release of the sample app of "make run": podsvc release -n shop -f examples/shop.yaml
version: v3
image: localhost:5000/busybox:1
release_summary: a third web pod
envs:
  PORT: 8000
command: [sh, -c]
watch_seconds: 5
processes:
  web:
    args: ["trap exit TERM; echo shop v3 >/tmp/index.html; echo listening on $PORT; httpd -f -p $PORT -h /tmp & wait"]
    replicas: 3
    routable: true
  worker:
    args: ["trap exit TERM; sleep 999999 & wait"]
