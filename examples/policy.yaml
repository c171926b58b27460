# 64 cores, which the queue main owns and two others borrow. Three rules are commented out, to be tried on the
# histories that history.py makes up.
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: cores}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: main}
spec:
  cohortName: site
  namespaceSelector: {}
  resourceGroups:
  - coveredResources: [cpu]
    flavors: [{name: cores, resources: [{name: cpu, nominalQuota: 64}]}]
  queueingStrategy: Backfill
  preemption: {reclaimWithinCohort: Any}
  # perUser: {order: LeastUsage}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {name: main}
spec: {clusterQueue: main}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: spare}
spec:
  cohortName: site
  namespaceSelector: {}
  resourceGroups:
  - coveredResources: [cpu]
    flavors: [{name: cores, resources: [{name: cpu, nominalQuota: 0}]}]
  # preemption: {minimumRunSeconds: 1800}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {name: spare}
spec: {clusterQueue: spare}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: large}
spec:
  cohortName: site
  namespaceSelector: {}
  resourceGroups:
  - coveredResources: [cpu]
    flavors: [{name: cores, resources: [{name: cpu, nominalQuota: 0}]}]
  queueingStrategy: Backfill
  # promiseScope: Site
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {name: large}
spec: {clusterQueue: large}
