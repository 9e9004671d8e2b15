# Adds a nightly task to the app of docs/guide.md: podsvc release --base current -f examples/guide-task.yaml
watch_seconds: 5
processes:
  report:
    schedule: 30 2 * * *
    time_zone: Europe/Berlin
    args: [echo 12 orders today]
