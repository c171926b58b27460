#!/bin/sh
# A NodeHealth hook for NVIDIA's GPUs. It fails if the driver does not answer, if a GPU is hot or has memory errors that
# could not be corrected, or if there are fewer GPUs than the first argument says. Without that argument, a node that has
# no nvidia-smi passes.
set -eu
expected=${1:-0}
most_degrees=90

[ "$expected" -gt 0 ] || command -v nvidia-smi >/dev/null || exit 0
gpus=$(nvidia-smi --query-gpu=index,temperature.gpu,ecc.errors.uncorrected.volatile.total --format=csv,noheader,nounits 2>&1) || {
  printf 'nvidia-smi failed: %s\n' "$gpus"
  exit 1
}

printf '%s\n' "$gpus" | awk -F ', ' -v expected="$expected" -v most="$most_degrees" '
  function fail(why) { print why; failed = 1; exit 1 }
  $2 + 0 > most { fail("GPU " $1 " is at " $2 " degrees") }
  $3 + 0 > 0 { fail("GPU " $1 " has " $3 " uncorrected memory errors") }
  END { if (!failed && NR < expected) fail("only " NR " of " expected " GPUs answer") }'
