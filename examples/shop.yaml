# A release of the sample app of "make run": podsvc release -n shop -f examples/shop.yaml
# It sets no replicas, so what "podsvc scale" has set stays.
version: v3
image: localhost:5000/busybox:1
release_summary: a new front page
envs:
  PORT: 8000
command: [sh, -c]
watch_seconds: 5
processes:
  web:
    args: ["trap exit TERM; echo shop v3 >/tmp/index.html; echo listening on $PORT; httpd -f -p $PORT -h /tmp & wait"]
    routable: true
  worker:
    args: ["trap exit TERM; sleep 999999 & wait"]
