# Two teams share 16 GPUs: two blocks of two racks of two hosts.
# Each team owns half, borrows what the other leaves idle, and takes its own back by preemption.
apiVersion: kueue.x-k8s.io/v1beta2
kind: Topology
metadata: {name: datacenter}
spec:
  levels:
  - nodeLabel: dc/block
  - nodeLabel: dc/rack
  - nodeLabel: kubernetes.io/hostname
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: gpu}
spec:
  nodeLabels: {pool: gpu}
  topologyName: datacenter
---
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Node
  metadata: {name: h1, labels: {pool: gpu, dc/block: b1, dc/rack: r1}}
  status: &host
    allocatable: {cpu: 8, memory: 64Gi, nvidia.com/gpu: 2}
- {apiVersion: v1, kind: Node, metadata: {name: h2, labels: {pool: gpu, dc/block: b1, dc/rack: r1}}, status: *host}
- {apiVersion: v1, kind: Node, metadata: {name: h3, labels: {pool: gpu, dc/block: b1, dc/rack: r2}}, status: *host}
- {apiVersion: v1, kind: Node, metadata: {name: h4, labels: {pool: gpu, dc/block: b1, dc/rack: r2}}, status: *host}
- {apiVersion: v1, kind: Node, metadata: {name: h5, labels: {pool: gpu, dc/block: b2, dc/rack: r3}}, status: *host}
- {apiVersion: v1, kind: Node, metadata: {name: h6, labels: {pool: gpu, dc/block: b2, dc/rack: r3}}, status: *host}
- {apiVersion: v1, kind: Node, metadata: {name: h7, labels: {pool: gpu, dc/block: b2, dc/rack: r4}}, status: *host}
- {apiVersion: v1, kind: Node, metadata: {name: h8, labels: {pool: gpu, dc/block: b2, dc/rack: r4}}, status: *host}
---
apiVersion: v1
kind: List
items:
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {name: vision}
  spec: &team
    cohortName: lab
    namespaceSelector: {}
    preemption: {reclaimWithinCohort: Any, withinClusterQueue: LowerPriority}
    resourceGroups:
    - coveredResources: [cpu, memory, nvidia.com/gpu]
      flavors:
      - name: gpu
        resources:
        - {name: cpu, nominalQuota: 32}
        - {name: memory, nominalQuota: 256Gi}
        - {name: nvidia.com/gpu, nominalQuota: 8}
- {apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: vision}, spec: {clusterQueue: vision}}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {name: speech}
  spec: *team
- {apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: speech}, spec: {clusterQueue: speech}}
