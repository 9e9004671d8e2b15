apiVersion: v2
name: shop
description: An app of five kinds, for the tests and the benchmark of podsvc check. Each upgrade replaces all its pods.
version: 1.0.0
