#pragma once

// What the site's hooks are told of a pod or a node. It reaches them as JSON and as variables, never in a command.

#include <berth/executor.h>

#include "base/json.h"
#include "engine/model/site.h"

namespace berth::api {

/// Hooks get nothing of the server's environment, which may hold secrets.
inline constexpr const char* hook_path = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/// Hooks that are to run on a node, one after another, about one subject.
struct HookTask {
  struct Key {
    engine::Hook::When when{};
    PodId subject;  ///< For NodeHealth: `health_uid`, and the hook and the node in place of the pod set.

    auto operator<=>(const Key&) const = default;
  };

  Key key;
  std::string node;
  std::vector<std::pair<std::string, engine::Hook>> hooks;  ///< With their names.
  Environment variables;
  std::string input;
  std::int64_t round = 0;            ///< For NodeHealth: sets it apart from the runs before it.
  std::optional<Launch> then_start;  ///< For BeforePod.
};

inline constexpr const char* health_uid = "node-health";

/// With all hooks of that kind, in the order of their names.
HookTask pod_hook_task(engine::Hook::When when, const engine::Objects& objects, const engine::Workload& workload,
                       const engine::Pod& pod);
HookTask health_hook_task(const std::string& name, const engine::Hook& hook, const std::string& node_name,
                          const engine::Node& node);

/// The first line of a hook's output, fit to be the reason on a Node. If there is none, its exit status.
std::string reason_in(const std::string& output, int exit_code);
std::string timeout_reason(const engine::Hook& hook);

}  // namespace berth::api
