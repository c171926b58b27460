#include "executors/pod/pod_commands.h"

#include "base/account.h"
#include "executors/pod/node_helper.h"
#include "executors/pod/notices.h"
#include "executors/pod/rules.h"

namespace berth::pod {

std::string take_secrets_command() {
  return R"sh(umask 077; cd door && read -r token && cat >new-variables && echo "$token" >new-token && mv new-token token && mv new-variables variables)sh";
}

std::string signal_command(int signal) {
  return formatted("[ -s main ] || exit {}; kill -{} $(cat main) || true", try_again_status, signal);
}

std::string kill_command() { return R"sh(read -r group <pid && kill -KILL "-$group")sh"; }

std::string bridge_command() {
  return formatted(
      R"sh([ -s program ] || {{ echo {} >&2; exit {}; }}; exec "$(cat program)" --pod-helper bridge door)sh",
      shell_quoted(no_berth_notice), cannot_start_status);
}

std::string from_its_task(const std::string& command, const std::string& user, bool as_root) {
  // The folder is the user's once the script has set it up, which takes moments.
  const std::string inner = formatted(
      R"sh(i=0; until [ -O "$1" ] && [ -s "$1/pid" ]; do [ $((i += 1)) -lt 100 ] || exit {}; sleep 0.05; done; cd "$1" || exit; {})sh",
      try_again_status, command);
  const std::string change_of_user =
      as_root ? formatted(R"sh(setpriv --reuid {} --regid "$(id -g -- {})" --init-groups )sh", shell_quoted(user),
                          shell_quoted(user))
              : "";
  return formatted(R"sh(PATH={}; exec env -i PATH="$PATH" {}sh -c {} sh "$NOMAD_ALLOC_DIR/berth")sh", default_path,
                   change_of_user, shell_quoted(inner));
}

std::string from_an_errand(const std::string& command, const std::string& allocation_id) {
  // It starts in ALLOCATIONS/ITS_OWN/alloc/berth/work.
  return formatted("cd ../../../../{}/alloc/berth || exit; {}", shell_quoted(allocation_id), command);
}

}  // namespace berth::pod
