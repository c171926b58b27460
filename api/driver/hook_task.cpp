#include "api/driver/hook_task.h"

#include <nlohmann/json.hpp>

#include "base/described_json.h"
#include "base/signals.h"

namespace berth::api {

using namespace engine;

HookTask pod_hook_task(Hook::When when, const Objects& objects, const Workload& workload, const Pod& pod) {
  HookTask task{.key = {.when = when, .subject = pod_id(workload, pod)}, .node = pod.node};
  for (const auto& entry : objects.hooks) {
    if (entry.second.when == when) task.hooks.emplace_back(entry);
  }
  const std::vector<std::string> devices = device_texts(pod.devices);
  task.variables = {{"BERTH_NODE", pod.node},
                    {"BERTH_NAMESPACE", workload.name.space},
                    {"BERTH_WORKLOAD", workload.name.name},
                    {"BERTH_UID", workload.uid},
                    {"BERTH_SUBMITTER", workload.submitted_by},
                    {"BERTH_ATTEMPT", cat(pod.attempt)},
                    {"BERTH_POD_SET", task.key.subject.pod_set},
                    {"BERTH_RANK", cat(pod.rank)},
                    {"BERTH_TRY", cat(pod.try_number)},
                    {"BERTH_DEVICES", join(devices, ",")},
                    {"BERTH_POD_STATE", std::string(name_of(pod.state))},
                    {"BERTH_EXIT_CODE", pod.exit_code ? cat(*pod.exit_code) : ""}};
  const Definition& definition = *workload.spec.definition;
  task.input = Json{{"when", name_of(when)},
                    {"node", pod.node},
                    {"workload",
                     {{"namespace", workload.name.space},
                      {"name", workload.name.name},
                      {"uid", workload.uid},
                      {"submittedBy", workload.submitted_by},
                      {"queue", workload.spec.queue},
                      {"account", definition.account},
                      {"labels", to_tree(definition.labels)}}},
                    {"pod",
                     {{"attempt", pod.attempt},
                      {"podSet", task.key.subject.pod_set},
                      {"rank", pod.rank},
                      {"try", pod.try_number},
                      {"devices", devices},
                      {"state", name_of(pod.state)},
                      {"exitCode", to_tree(pod.exit_code)}}}}
                   .dump();
  return task;
}

HookTask health_hook_task(const std::string& name, const Hook& hook, const std::string& node_name, const Node& node) {
  return {.key = {.when = hook.when, .subject = {.workload_uid = health_uid, .pod_set = cat(name, '/', node_name)}},
          .node = node_name,
          .hooks = {{name, hook}},
          .variables = {{"BERTH_NODE", node_name}},
          .input = Json{{"when", name_of(hook.when)}, {"node", node_name}, {"labels", to_tree(node.labels)}}.dump()};
}

std::string reason_in(const std::string& output, int exit_code) {
  constexpr std::size_t longest_bytes = 300;
  const std::string_view text = trim(output);
  std::string line(trim(text.substr(0, std::min(text.find('\n'), longest_bytes))));
  std::ranges::replace_if(
      line, [](unsigned char letter) { return letter < ' '; }, ' ');
  return line.empty() ? "it exited with " + describe_exit(exit_code) : valid_text(line);
}

std::string timeout_reason(const Hook& hook) { return "it did not finish within " + format_duration(hook.timeout); }

}  // namespace berth::api
