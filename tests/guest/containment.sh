# shellcheck shell=bash
# shellcheck disable=SC2016 # the jobs' own shells expand these
# What holds a pod under cgroup v2, and what is measured of it.

spin='while :; do :; done'
used_ms() { setting "$1" cpu.stat | awk '$1 == "usage_usec" { print int($2 / 1000) }'; }

sharing_cpu() {
  job ann small "for i in 1 2 3; do $spin & done; $spin" --cpu 1
  job bob large "$spin" --cpu 4
  local small large
  small=$(used_ms small) large=$(used_ms large)
  sleep 5
  small=$(($(used_ms small) - small)) large=$(($(used_ms large) - large))
  check "shares follow requests ($small ms to $large ms)" test $((large > 3 * small && large < 5 * small)) = 1
  check "a pod's processes are bounded" says '^[0-9]+$' setting small pids.max
  check "describe shows live use beside the request" says 'REQUESTED.* [1-9][0-9.]*s +0\.[0-9]+ +4\.00 ' berth describe large
  end small large

  as ann berth apply -f - >/dev/null <<END
apiVersion: batch/v1
kind: Job
metadata: {name: capped}
spec: {template: {spec: {containers: [{command: [timeout, "3", sh, -c, "$spin"], resources: {limits: {cpu: 100m}}}]}}, backoffLimit: 0}
END
  berth wait capped 2>/dev/null
  check "a limit is a ceiling" says '^1$' sql "SELECT cpu_seconds BETWEEN 0.1 AND
    0.03 + 0.1 * 86400 * (julianday(ended_at) - julianday(started_at)) FROM audit_pods WHERE workload = 'capped'"
}

sharing_memory() {
  job ann modest 'exec python3 -c "import os, time; kept = bytearray(b\"x\") * (800 << 20); open(\"full\", \"w\"); time.sleep(600)"' --memory 900Mi
  eventually test -e /home/ann/full
  # In one system call: a program that grows bit by bit thrashes on its own code for minutes first.
  check "who asked for nothing goes first, and is told why" says MachineOutOfMemory \
    as bob berth run -- dd if=/dev/zero of=/dev/null bs=1G count=1
  check "... and the neighbour and the server live" eval 'is modest Running && [[ $(systemctl show -P NRestarts berth) == 0 ]]'
  check "a request is protected from reclaim" says '^943718400$' setting modest memory.low
  end modest
  check "its peak is on record" says '^1$' sql "SELECT peak_memory_bytes >> 20 BETWEEN 800 AND 900
    FROM audit_pods WHERE workload = 'modest'"
  check "a child's kill fails the pod" says ': OutOfMemory: ' \
    as bob berth run --memory 32Mi -- sh -c 'tail /dev/zero; sleep 600'
}

sharing_gpus() {
  # Stand-ins: /dev/full and /dev/random by other names.
  mknod -m 666 /dev/nvidia0 c 1 7 && mknod -m 666 /dev/nvidia1 c 1 8
  local opens='for n in 0 1; do (: < /dev/nvidia$n) 2>/dev/null && printf $n; done; echo =$CUDA_VISIBLE_DEVICES'
  job ann first "{ $opens; } > opened; sleep 600" --gpus 1
  check "a pod can open its own GPU" eventually says '^0=0$' cat /home/ann/opened
  check "... its neighbour only the other" says '^1=1$' as bob berth run --gpus 1 -- bash -c "$opens"
  check "... and one that asked for none, none" says '^=$' as bob berth run -- bash -c "$opens"
  end first
}

housekeeping() {
  check "a pod can lock memory" says unlimited as ann prlimit --memlock=8388608 berth run -- bash -c 'ulimit -l'
  check "BERTH_TMPDIR is the pod's own" as ann berth run -- sh -c 'touch $BERTH_TMPDIR/a && echo $BERTH_TMPDIR > tmp'
  check "... and goes when it ends" test ! -e "$(cat /home/ann/tmp)"
  job ann orphan '[ $BERTH_ATTEMPT = 2 ] || { echo $PPID $BERTH_TMPDIR > parent; env -i setsid sleep 600; }'
  eventually test -s /home/ann/parent
  local supervisor folder
  read -r supervisor folder </home/ann/parent
  kill -KILL "$supervisor" && berth wait orphan
  check "a killed supervisor leaves no cgroup" eventually is_empty find $pods -name 'berth-[0-9]*'
  check "... and no temporary folder" eventually test ! -e "$folder"
}

# This script's own cgroup has other processes, and is given the controller that would make it threaded.
in_a_shared_cgroup() {
  local site=(berth --db /root/own.db)
  "${site[@]}" machine | "${site[@]}" apply -f - >/dev/null
  echo +cpuset >/sys/fs/cgroup/system.slice/cgroup.subtree_control
  "${site[@]}" serve 2>own.log &
  eventually grep -q serving own.log
  check "in a shared cgroup, a pod on a Node with a cpuset runs" says /berth- "${site[@]}" run -- cat /proc/self/cgroup
  check "... and the server has said once what it cannot enforce" says '^1$' grep -c 'no writable cpuset' own.log
  kill $! && wait $!
}
