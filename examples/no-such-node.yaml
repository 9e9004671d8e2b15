# No node has the label that the worker asks for. Simulated nodes can show this failure too.
version: v2
image: localhost:5000/busybox:1
command: [sh, -c, "trap exit TERM; sleep 999999 & wait"]
grace:
  unschedulable: 5
processes:
  web: {}
  worker:
    tags: {pool: gpu}
