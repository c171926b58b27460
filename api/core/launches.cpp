#include "api/core/launches.h"

namespace berth::api {

using namespace engine;

namespace {

/// Linux refuses to start a program with a longer variable.
constexpr std::size_t longest_variable = 128 * 1024 - 64;

std::string node_list(const Workload& workload, std::size_t pod_set) {
  std::vector<std::string_view> nodes;
  for (const Pod& pod : workload.status.pods) {
    if (pod.pod_set == pod_set) nodes.emplace_back(pod.node);
  }
  return nodes.empty() || nodes.front().empty() ? "" : join(nodes, ",");
}

Program program_of(const Container& container, Program::Role role, const Environment& own) {
  Program program{container.name, role, container.image, container.command, container.working_directory};
  if (!program.command.empty())
    program.command.insert(program.command.end(), container.args.begin(), container.args.end());
  for (const EnvVar& variable : container.env) program.environment[variable.name] = variable.value;
  for (const auto& [name, value] : own) program.environment[name] = value;
  return program;
}

}  // namespace

PodId pod_id(const Workload& workload, const Pod& pod) {
  return {workload.uid, pod.attempt, workload.pod_sets()[pod.pod_set].name, pod.rank, pod.try_number};
}

Environment Launcher::variables(const Workload& workload, const Pod& pod) {
  const PodSetAssignment& assigned = workload.status.admission->pod_sets[pod.pod_set];
  Environment variables{{"BERTH_WORKLOAD", workload.name.name},
                        {"BERTH_NAMESPACE", workload.name.space},
                        {"BERTH_ATTEMPT", cat(pod.attempt)},
                        {"BERTH_POD_SET", assigned.name},
                        {"BERTH_RANK", cat(pod.rank)},
                        {"BERTH_SIZE", cat(assigned.count)},
                        {"BERTH_NODE", pod.node},
                        {"BERTH_DOMAIN", pod.domain},
                        {"BERTH_FLAVORS", join(assigned.flavors(), ",")},
                        {"JOB_COMPLETION_INDEX", cat(pod.rank)}};
  const auto [nodes, is_new] = node_lists_.try_emplace({workload.id, pod.pod_set});
  if (is_new) nodes->second = node_list(workload, pod.pod_set);
  if (nodes->second.size() <= longest_variable) variables["BERTH_NODES"] = nodes->second;
  return variables;
}

Launch Launcher::launch(const Workload& workload, const Pod& pod) {
  const PodTemplate& source = workload.pod_sets()[pod.pod_set].pod;
  const RunPolicy& policy = workload.spec.definition->run;
  const Environment own = variables(workload, pod);
  Launch launch{.id = pod_id(workload, pod),
                .workload = {workload.name.name, workload.name.space},
                .node = pod.node,
                .base_environment = {policy.base_environment.begin(), policy.base_environment.end()},
                .environment_file = policy.env_file,
                .grace_seconds = source.grace_period.count(),
                .started_before = pod.started_at.has_value()};
  for (const Container& container : source.init_containers) {
    launch.programs.push_back(
        program_of(container, container.sidecar ? Program::Role::Sidecar : Program::Role::Init, own));
  }
  for (const Container& container : source.containers)
    launch.programs.push_back(program_of(container, Program::Role::Main, own));
  return launch;
}

}  // namespace berth::api
