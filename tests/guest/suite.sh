# shellcheck shell=bash
# The guest runs this at each boot, in a folder with new.deb, old.deb and these scripts.
# shellcheck source-path=SCRIPTDIR
source ./helpers.sh
source ./service.sh
source ./containment.sh

if ((GUEST_BOOT == 1)); then
  installing
  sharing_cpu
  sharing_memory
  sharing_gpus
  housekeeping
  in_a_shared_cgroup
  restarts
  idling
  before_reboot
  guest-reboot
fi
eventually systemctl --quiet is-active berth
after_reboot
removing
upgrading
[[ ! -e failures ]] || { cat failures && journalctl -u berth -n 30 --no-pager && exit 1; }
