# Hooks for a GPU site. The programs are in hooks/, beside this file: copy them to /etc/berth/hooks on each machine.
apiVersion: berth/v1
kind: Hook
metadata: {name: gpu-health}
spec:
  when: NodeHealth
  command: [/etc/berth/hooks/gpu-health.sh]
  everySeconds: 300
  timeoutSeconds: 30
  onFailure: Drain
---
apiVersion: berth/v1
kind: Hook
metadata: {name: mail}
spec:
  when: Event
  kinds: [Workload]
  actions: [Started, Released, Finished]
  command: [/etc/berth/hooks/mail.sh]
---
apiVersion: berth/v1
kind: Hook
metadata: {name: webhook}
spec:
  when: Event
  kinds: [Node]
  command: [/etc/berth/hooks/webhook.sh, --config, /etc/berth/webhook.curlrc]
