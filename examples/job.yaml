# Six shards, two at a time. If it is evicted, the shards that are done are not run again.
apiVersion: batch/v1
kind: Job
metadata:
  name: shards
  labels: {kueue.x-k8s.io/queue-name: default}
spec:
  completionMode: Indexed
  completions: 6
  parallelism: 2
  template:
    spec:
      restartPolicy: Never
      containers:
      - name: worker
        command: [echo, "shard $(JOB_COMPLETION_INDEX)"]
        resources:
          requests: {cpu: 100m}
