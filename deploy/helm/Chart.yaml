apiVersion: v2
name: podsvc
description: Deploys, scales, runs and terminates an app's pods over REST, with a verdict that names the cause
type: application
version: 0.1.0
appVersion: "0.1.0"
kubeVersion: ">=1.30.0-0"
home: https://github.com/podsvc/podsvc
