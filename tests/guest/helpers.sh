# shellcheck shell=bash
# For the scripts that run in the guest. A check that fails is noted, and the others still run.

db=/var/lib/berth/berth.db
pods=/sys/fs/cgroup/berth.slice/berth-pods.service

# check WHAT COMMAND...
check() {
  if "${@:2}" >/tmp/said 2>&1; then
    echo "ok      $1"
  else
    echo "FAILED  $1" | tee -a /files/failures
    tail -n 15 /tmp/said
  fi
}

eventually() {
  local deadline=$((SECONDS + 90))
  until "$@"; do
    ((SECONDS < deadline)) || return 1
    sleep 0.3
  done
}

# says PATTERN COMMAND...
says() {
  local said
  said=$("${@:2}" 2>&1)
  [[ $said =~ $1 ]] || { echo "$said" && return 1; }
}

# as USER COMMAND...
as() { env -i -C "/home/$1" PATH="$PATH" HOME="/home/$1" setpriv --reuid "$1" --regid "$1" --init-groups "${@:2}"; }
sql() { sqlite3 -readonly $db "$1"; }
is() { [[ $(sql "SELECT state FROM audit_workloads WHERE name = '$1'") == "$2" ]]; }
is_empty() { [[ -z $("$@") ]]; }
ran_once() { says '^1$' sql "SELECT count(*) FROM audit_pods WHERE workload = '$1'"; }

# job USER NAME SCRIPT FLAG...   The script finds its pid in NAME.pid, once this returns.
job() {
  as "$1" berth submit --name "$2" "${@:4}" -- bash -c "echo \$\$ > $2.pid; $3" >/dev/null
  eventually test -s "/home/$1/$2.pid"
}
await_go='until [ -e go ]; do sleep 0.5; done'
cgroup_of() { echo "/sys/fs/cgroup$(cut -d: -f3 "/proc/$(cat /home/*/"$1".pid)/cgroup")"; }
setting() { cat "$(cgroup_of "$1")/$2"; }

end() {
  berth cancel --force "$@" >/dev/null
  berth wait "$@" 2>/dev/null
}

# Larger than the guest, so that jobs have to contend.
apply_site() {
  berth apply -f - >/dev/null <<END
apiVersion: v1
kind: Node
metadata: {name: guest, labels: {berth/machine: this}, annotations: {berth/cpuset: "0"}}
status: {allocatable: {cpu: 16, memory: 4Gi, nvidia.com/gpu: 2, pods: 100}}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: default}
spec:
  namespaceSelector: {}
  resourceGroups:
  - coveredResources: [cpu, memory, nvidia.com/gpu]
    flavors:
    - name: default
      resources: [{name: cpu, nominalQuota: 16}, {name: memory, nominalQuota: 4Gi}, {name: nvidia.com/gpu, nominalQuota: 2}]
END
}
