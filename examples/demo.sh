#!/usr/bin/env bash
# A tour of berth on the site in site.yaml, with real processes, in a folder that is removed afterwards.
# Usage: demo.sh BERTH
set -euo pipefail
PATH="$(dirname "$(realpath "$1")"):$PATH"
examples=$(dirname "$(realpath "$0")")
work=$(mktemp -d)
cp "$examples/site.yaml" "$examples/resumable.sh" "$work"
cd "$work"
unset BERTH_SERVER
export BERTH_DB=$work/berth.db

say() { printf '\n# %s\n' "$*"; }
show() {
  printf '$ %s\n' "$*"
  "$@"
}
await_output() { until berth logs "$1" | grep -c "$2" | grep -qx "$3"; do sleep 0.05; done; }

say "Two teams share 16 GPUs in 2 blocks, 4 racks and 8 hosts. Here every host is a part of this machine."
show berth apply -f site.yaml
berth serve 2>server.log &
server=$!
trap 'kill $server; wait; rm -rf "$work"' EXIT
until grep -q serving server.log; do sleep 0.05; done

say "Vision fills one block with its own quota, and borrows the other from speech."
show berth submit --name pretrain --queue vision --pods 4 --gpus 2 --require block --priority 10 -- sh resumable.sh 40
show berth submit --name sweep --queue vision --pods 4 --gpus 2 --require block --slice rack=2 -- sh resumable.sh 20
await_output sweep starts 4
show berth top --depth 2

say "Speech wants a rack. The borrower is stopped, saves its progress, and makes room."
# shellcheck disable=SC2016 # The pods expand these.
show berth run --name decode --queue speech --pods 2 --gpus 2 --require rack -- sh -c 'echo rank $BERTH_RANK is on $BERTH_DOMAIN'

say "When the rack is free again, the borrower resumes."
show berth wait pretrain sweep
show berth logs sweep --rank 0

say "Where each gang landed:"
show sqlite3 -readonly -box berth.db \
  "SELECT workload, attempt, group_concat(path, ' ') AS hosts FROM audit_assignments GROUP BY uid, attempt ORDER BY min(held_from)"

say "An auditor asks: who lost their place, to whom, and why?"
show sqlite3 -readonly -box berth.db \
  "SELECT name, detail ->> 'preemptor' AS preemptor, detail ->> 'preemptionReason' AS why FROM audit_events WHERE action = 'Evicted'"
