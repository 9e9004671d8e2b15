kinds:
  Deployment: {count: 70, replicas: 5}
  StatefulSet: {count: 25, replicas: 4}
  DaemonSet: {count: 5}
