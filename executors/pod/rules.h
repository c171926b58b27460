#pragma once

// What a pod is, under every executor. Its init containers run one after another, its sidecars start in their turn, and
// its main containers run together; the first status that is not 0 is the pod's, and stops the rest. Each runs as the
// submitter, with the submitter's umask and soft limits, and with its variables over those of the file over the base.
// A sidecar that exits is started again. Stopping is one SIGTERM to every process, and SIGKILL after the grace period;
// the sidecars get theirs when the others have ended, one after another from the last.
//
// The supervisor does that where berth's binary is, and the script on a node that has only a shell.
// tests/end_to_end/pod_rules.py holds both to it.

#include <berth/error.h>
#include <berth/executor.h>

#include <csignal>

#include "base/json.h"
#include "base/log_notices.h"
#include "base/text.h"

namespace berth::pod {

// As a shell has them.
inline constexpr int not_executable_status = 126;
inline constexpr int cannot_start_status = 127;
inline constexpr int terminated_status = 128 + SIGTERM;
inline constexpr int killed_status = 128 + SIGKILL;

/// The pause before a sidecar is started again doubles each time.
inline constexpr std::chrono::seconds first_sidecar_pause(1);
inline constexpr std::chrono::seconds longest_sidecar_pause(256);

/// For a pod that is given none.
inline constexpr const char* default_path = "/usr/local/bin:/usr/bin:/bin";

/// For a PodEvent; empty unless the pod's log ends with the reason.
inline std::string failure_to_start(const std::filesystem::path& pod_folder, std::optional<int> exit_code) {
  return exit_code == cannot_start_status
             ? valid_text(last_notice(pod_folder, {pull_failure_notice, container_failure_notice}))
             : "";
}

/// Throws Error as Invalid for a pod that no executor can run.
inline void check_runnable(const Launch& launch) {
  if (launch.programs.empty()) throw Error(Error::Code::Invalid, "the pod has no container");
  for (const Program& program : launch.programs) {
    if (program.command.empty() && program.image.empty())
      throw Error(
          Error::Code::Invalid,
          formatted(
              "container {} has no command, and berth takes one from an image only with: serve --containers podman",
              program.name));
  }
}

}  // namespace berth::pod
