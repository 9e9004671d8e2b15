apiVersion: v2
name: large
description: 100 sound workloads with probes, each with a Service. It is for simulated nodes, on ten of which it has 500 pods.
version: 1.0.0
