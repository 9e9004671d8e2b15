# The app of docs/guide.md. It dies soon after its start if the variable CRASH is set.
image: localhost:5000/busybox:1
envs:
  PORT: 8000
command: [sh, -c]
watch_seconds: 5
release_command:
  command: [echo, 3 tables migrated]
processes:
  web:
    args:
      - |
        trap exit TERM
        echo shop >/tmp/index.html
        httpd -f -p $PORT -h /tmp &
        if [ "$CRASH" ]; then sleep 2; echo the connection pool is exhausted; exit 7; fi
        wait
    routable: true
