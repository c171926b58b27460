# shellcheck shell=bash
# shellcheck disable=SC2016 # the jobs' own shells expand these
# The service under systemd: installing, restarts, an outage, a reboot, removal and an upgrade.

installing() {
  useradd -m ann && useradd -m bob
  check "the package installs" dpkg -i new.deb
  check "the service is ready when dpkg returns" says '^active$' systemctl is-active berth
  check "a user's first job runs, as that user" says '^ann$' as ann berth run -- id -un
  check "so does one of Slurm's, with its step" as ann /usr/lib/berth/slurm/sbatch --wait -o steps --wrap 'srun id -un'
  check "whose output is in its file" says '^ann$' cat /home/ann/steps
  check "root's backup finds the service's file" berth backup /root/copy.db
  check "and so does verify" says "^$db is sound" berth verify
  check "a user is told where it is" says "The service's is $db" as ann berth verify
  apply_site
}

is_whole() { is lasting Running && ran_once lasting && [[ $(setting lasting memory.max) == 67108864 ]]; }
crash() {
  local server
  server=$(systemctl show -P MainPID berth)
  kill -KILL "$server" && eventually test ! -e "/proc/$server" && as bob berth run -- true
}

restarts() {
  job ann lasting "echo one; $await_go; echo two; exit 3" --memory 64Mi
  as ann berth logs -f lasting >followed 2>&1 &
  as bob berth wait lasting 2>waited &
  local waiter=$!
  as bob berth run -- sh -c "touch submitted; $await_go; echo through" >ran 2>&1 &
  eventually test -e /home/bob/submitted
  local step
  for step in 'systemctl restart berth' 'systemctl daemon-reload' crash 'dpkg -i new.deb'; do
    # shellcheck disable=SC2086 # each is a command with its words
    check "$step" $step
    check "... leaves the job and its limit alone" is_whole
  done

  job bob brief 'until [ -e over ]; do sleep 0.5; done'
  systemctl stop berth
  touch /home/bob/over
  rm -r /run/berth # as after a boot
  check "a command says that the server is down" says "site's server is down" as ann berth submit -- true
  check "... and starts no scheduler of its own" test ! -e /home/ann/.local
  as ann berth submit --name patient -- true >/dev/null &
  sleep 2 && systemctl start berth
  check "a command rides out a start" wait $!
  check "a stop leaves the job and its limit alone" is_whole
  check "a job is not charged for the outage" says '^1$' sql "SELECT DISTINCT held_until = ended_at AND ended_at = finished_at
    FROM audit_usage JOIN audit_pods USING (uid) JOIN audit_workloads USING (uid) WHERE name = 'brief'"

  touch /home/{ann,bob}/go
  wait $waiter
  check "wait carries on" test $? = 3
  wait
  check "logs -f carries on" says '^one.*two$' cat followed
  check "run carries on" says through cat ran
  rm /home/{ann,bob}/go
}

wake_ups() {
  local pid
  cat /sys/fs/cgroup/berth.slice/berth.service/cgroup.procs $pods/{keeper,supervisors}/cgroup.procs | while read -r pid; do
    grep -h voluntary "/proc/$pid"/task/*/status
  done
}

idling() {
  job ann asleep 'exec sleep 600'
  eventually is asleep Running && sleep 2
  wake_ups >before && sleep 8
  check "its processes are found" test -s before
  check "an idle site never wakes" diff before <(wake_ups)
  end asleep
}

before_reboot() {
  local again='[ $BERTH_ATTEMPT = 1 ] || exit 0'
  job ann saving "$again; trap 'sleep 3; echo saved > saved; exit 0' TERM; $await_go"
  job bob gang "$again; sleep 600" --pods 2
  job bob deaf "$again; trap '' TERM; sleep 600" --grace 2s
}

after_reboot() {
  check "jobs that a reboot stopped run again" as ann berth wait saving gang deaf
  check "... after their grace period" says saved cat /home/ann/saved
  check "... whatever they exited with" says '^deaf\|Stopped\|137.gang\|Stopped\|143.saving\|Stopped\|0$' \
    sql "SELECT DISTINCT workload, state, exit_code FROM audit_pods
         WHERE workload IN ('saving', 'gang', 'deaf') AND attempt = 1 ORDER BY 1"
  check "... and the record says why" says '^3$' sql "SELECT count(*) FROM audit_events
    WHERE action = 'Evicted' AND reason = 'MachineShutdown'"
}

removing() {
  job ann kept '[ $BERTH_ATTEMPT = 2 ] || sleep 600'
  check "the package is removed" dpkg -r berth
  check "... and nothing of it runs" is_empty pgrep 'berth|pod-keeper|sleep'
  check "installed again, it runs what was stopped" eval 'dpkg -i new.deb && berth wait kept'
  dpkg --purge berth >/dev/null && rm -r /var/lib/berth
}

upgrading() {
  dpkg -i old.deb >/dev/null && systemctl --quiet enable --now berth
  eventually test -S /run/berth/socket && berth run -- true && apply_site
  rm /home/*/*.pid
  job ann lasting "echo one; $await_go; echo two; exit 3" --memory 64Mi
  job bob doomed 'sleep 600'
  job bob left '[ $BERTH_ATTEMPT = 2 ] || sleep 600'
  as ann berth submit --name next --after-any lasting -- true >/dev/null
  check "the first release is upgraded" dpkg -i new.deb
  check "... and the new binary serves" cmp /usr/bin/berth "/proc/$(systemctl show -P MainPID berth)/exe"
  check "... with the job and its limit as they were" is_whole
  check "... also after another restart" eval 'systemctl daemon-reload && systemctl restart berth && is_whole'
  check "an adopted job can be cancelled" says Cancelled eval 'as bob berth cancel doomed && berth wait doomed'
  touch /home/ann/go
  check "an adopted job keeps its status" says 'exited with 3' berth wait lasting
  check "... and its output" says '^one.two$' as ann berth logs lasting
  check "what waited runs" berth wait next
  check "stopping the pods queues an adopted job again" eval 'systemctl stop berth-pods && systemctl start berth && berth wait left'
  check "the file is sound" berth --db $db verify
}
