# A release of the stock images each week. The nodes of the second never join.
publishImages: { everySeconds: 604800, bad: [2] }
Kubernetes:
  - cluster: ml
    workloads:
      - { name: web, replicas: 6, budget: { maxUnavailable: 1 } }
