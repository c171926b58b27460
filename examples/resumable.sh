#!/bin/sh
# A job that survives preemption and migration: it saves its progress on SIGTERM and picks it up at the next start.
# Usage: resumable.sh STEPS, a tenth of a second each. The checkpoint is a file in the working directory.
checkpoint="$BERTH_WORKLOAD.$BERTH_RANK.checkpoint"
step=0
if [ -f "$checkpoint" ]; then step=$(cat "$checkpoint"); fi

# Exit status 0 would mean that the work is done, so a job that wants to be run again exits with another.
trap 'echo "$step" > "$checkpoint"; echo "saved at step $step"; exit 143' TERM

echo "attempt $BERTH_ATTEMPT on $BERTH_FLAVORS starts at step $step"
while [ "$step" -lt "$1" ]; do
  sleep 0.1 &
  wait
  step=$((step + 1))
done
echo "done after $step steps"
