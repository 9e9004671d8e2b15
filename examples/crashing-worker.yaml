# The migration and the web process are fine, but the worker crashes. So all of the release is taken back.
version: v2
image: localhost:5000/busybox:1
envs:
  PORT: 8000
command: [sh, -c]
release_command:
  command: [echo, 3 tables migrated]
processes:
  web:
    args: ["trap exit TERM; httpd -f -p $PORT -h /tmp & wait"]
    routable: true
  worker:
    args: ["echo cannot reach the database; exit 3"]
