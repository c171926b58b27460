# Queues for machines that Nomad runs. Its clients become the Nodes, and their `meta` gives the labels block and rack.
apiVersion: kueue.x-k8s.io/v1beta2
kind: Topology
metadata: {name: hall}
spec:
  levels: [{nodeLabel: block}, {nodeLabel: rack}, {nodeLabel: kubernetes.io/hostname}]
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: nomad}
spec:
  nodeLabels: {berth/executor: nomad}
  topologyName: hall
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: default}
spec:
  namespaceSelector: {}
  queueingStrategy: Backfill
  preemption: {withinClusterQueue: LowerPriority}
  resourceGroups:
  - coveredResources: [cpu, memory, nvidia.com/gpu]
    flavors:
    - name: nomad
      # More than there is, so that the machines are the only limit.
      resources:
      - {name: cpu, nominalQuota: 100000}
      - {name: memory, nominalQuota: 1Pi}
      - {name: nvidia.com/gpu, nominalQuota: 10000}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {name: default}
spec: {clusterQueue: default}
