# Switches Hephy's controller to podsvc. docs/deis.md has the steps.
spec:
  template:
    spec:
      containers:
        - name: deis-controller
          env:
            - {name: DJANGO_SETTINGS_MODULE, value: podsvc_settings}
            - {name: PODSVC_SERVER, value: "https://podsvc.podsvc.svc:8080"}
            - {name: PODSVC_TOKEN_FILE, value: /podsvc/token}
            - {name: PODSVC_CA_FILE, value: /podsvc/ca.crt}
          volumeMounts:
            # They go beside Hephy's code, because the image starts it through sudo, which drops PYTHONPATH.
            - {name: podsvc-scheduler, mountPath: /app/podsvc_scheduler.py, subPath: podsvc_scheduler.py}
            - {name: podsvc-scheduler, mountPath: /app/podsvc_settings.py, subPath: podsvc_settings.py}
            - {name: podsvc-token, mountPath: /podsvc}
      volumes:
        - name: podsvc-scheduler
          configMap: {name: podsvc-scheduler}
        - name: podsvc-token
          projected:
            sources:
              - serviceAccountToken: {audience: podsvc, path: token}
              # A copy of podsvc's own, since a pod can mount only from its namespace.
              - configMap: {name: podsvc-ca, items: [{key: ca.crt, path: ca.crt}]}
