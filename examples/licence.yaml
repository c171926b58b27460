# No job of this queue starts until a licence is there. Here that is a file; change the command to ask your licence
# server. Exit status 0 is Ready, 75 gives the quota back and tries again later, and any other rejects the job.
apiVersion: kueue.x-k8s.io/v1beta2
kind: AdmissionCheck
metadata:
  name: licence
  annotations:
    berth/timeout: 30s
    berth/command: >-
      ["sh", "-c",
       "if [ -e \"$0\" ]; then echo \"granted to $BERTH_WORKLOAD\"; else echo 'no licence is free'; exit 75; fi",
       "solver.licence"]
spec: {controllerName: berth/command}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: any}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: solver}
spec:
  namespaceSelector: {}
  admissionChecksStrategy:
    admissionChecks: [{name: licence}]
  resourceGroups:
  - coveredResources: [cpu]
    flavors: [{name: any, resources: [{name: cpu, nominalQuota: 8}]}]
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {name: default}
spec: {clusterQueue: solver}
