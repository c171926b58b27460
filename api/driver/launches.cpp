#include "api/driver/launches.h"

#include <filesystem>

#include "api/auth/sealed_environment.h"
#include "api/driver/container_variables.h"
#include "api/driver/device_variables.h"
#include "api/driver/mpi.h"
#include "base/job_variables.h"
#include "engine/lifecycle/tasks.h"
#include "engine/lifecycle/transitions.h"
#include "engine/model/requests.h"
#include "engine/model/time_limits.h"

namespace berth::api {

using namespace engine;

namespace {

/// Linux refuses to start a program with a longer variable.
constexpr std::size_t longest_variable = 128 * 1024 - 64;

std::string node_list(const Workload& workload, std::size_t pod_set) {
  std::vector<std::string_view> nodes;
  for (const Pod& pod : workload.status.run.pods) {
    if (pod.pod_set == pod_set) nodes.emplace_back(pod.node);
  }
  return nodes.empty() || nodes.front().empty() ? "" : join(nodes, ",");
}

Program program_of(const PodPlace& place, const Container& container, Program::Role role, const Environment& own) {
  Program program{.name = container.name,
                  .role = role,
                  .image = container.image,
                  .command = container.command,
                  .directory = container.working_directory,
                  .environment = variables_of(container, place, own),
                  .mounts = container.mounts,
                  .pull = container.pull_policy == "Always"  ? Program::Pull::Always
                          : container.pull_policy == "Never" ? Program::Pull::Never
                                                             : Program::Pull::IfMissing};
  std::vector<std::string>& words = program.command.empty() ? program.arguments : program.command;
  words.insert(words.end(), container.args.begin(), container.args.end());
  if (place.workload.spec.definition->run.origin == Origin::Command) return program;
  for (std::string& word : words) word = expand_variables(word, program.environment);
  return program;
}

/// The pod's own limit, or else the sum of its containers' if each has one.
std::optional<std::int64_t> limit_of(const PodTemplate& pod, std::string_view resource) {
  if (const Quantity* own = lookup(pod.resources.limits, resource)) return own->amount(resource);
  Amount together = 0;
  Amount largest_init = 0;
  for (const auto* containers : {&pod.init_containers, &pod.containers}) {
    for (const Container& container : *containers) {
      const Quantity* limit = lookup(container.resources.limits, resource);
      if (!limit) return std::nullopt;
      const bool alone = containers == &pod.init_containers && !container.sidecar;
      if (alone) largest_init = std::max(largest_init, plus(together, limit->amount(resource)));
      if (!alone) together = plus(together, limit->amount(resource));
    }
  }
  return together > 0 ? std::optional(std::max(together, largest_init)) : std::nullopt;
}

/// It ends up in a file of the user's, so it names no other workload.
std::string cause_of_stop(const Workload& workload, const Pod& pod) {
  if (const auto& ending = workload.status.run.ending) {
    if (ending->reason == name_of(WorkloadState::Cancelled))
      return workload.deletion_requested_at ? "it was cancelled and deleted" : "it was cancelled";
    return ending->message.empty() ? "the job has finished" : ending->message;
  }
  if (const Condition* evicted = workload.status.conditions.if_true(condition::evicted))
    return evicted->reason == eviction::preempted ? "it was preempted" : "it was evicted: " + evicted->message;
  if (is_surplus(workload, pod)) return "its job has succeeded without it";
  if (workload.status.run.restarts > 0 || pod.node.empty()) return "the job restarts, or its node is out of use";
  return formatted("node {} is drained, or has failed", pod.node);
}

/// Fills in the placeholders. `slurm` may be null.
std::string file_name(std::string_view pattern, const Workload& workload, const Pod& pod, const SlurmJob* slurm) {
  if (pattern.empty()) return "";
  if (workload.spec.definition->run.slurm == Job::Slurm::Whole) return slurm->file_name(pattern, {.node = pod.node});
  const auto& array = workload.spec.definition->run.array;
  const std::string& name = workload.name.name;
  const std::map<char, std::string> values{{'j', name},
                                           {'x', array ? array->name : name},
                                           {'A', array ? array->name : name},
                                           {'a', workload.array_index()},
                                           {'J', workload.name.name},
                                           {'n', cat(pod.rank)},
                                           {'t', cat(pod.rank)},
                                           {'N', pod.node},
                                           {'u', workload.submitted_by},
                                           {'%', "%"}};
  return fill_pattern(pattern, values, true);
}

/// Its steps still get the variables and the folder of its main containers.
void only_wait(Launch& launch) {
  launch.script.clear();
  for (Program& program : launch.programs) {
    if (program.role != Program::Role::Main) continue;
    program.command = {"/bin/sleep", "2000000000"};
    program.arguments.clear();
  }
  launch.input_file = launch.output_file = launch.error_file = "";
}

}  // namespace

Environment LaunchBuilder::variables(const Workload& workload, const Pod& pod) {
  const PodSetAssignment& assigned = workload.status.admission->pod_sets[pod.pod_set];
  const RunPolicy& policy = workload.spec.definition->run;
  Environment variables{{"BERTH_WORKLOAD", workload.name.name},
                        {"BERTH_NAMESPACE", workload.name.space},
                        {"BERTH_UID", workload.uid},
                        {"BERTH_ATTEMPT", cat(pod.attempt)},
                        {"BERTH_POD_SET", assigned.name},
                        {"BERTH_RANK", cat(pod.rank)},
                        {"BERTH_TRY", cat(pod.try_number)},
                        {"BERTH_SIZE", cat(assigned.count)},
                        {"BERTH_NODE", pod.node},
                        {"BERTH_DOMAIN", pod.domain},
                        {"BERTH_FLAVORS", join(assigned.flavors(), ",")}};
  if (policy.tasks[pod.pod_set].indexed)
    variables["JOB_COMPLETION_INDEX"] = cat(index_and_replica(workload, pod).first);
  if (policy.array) variables["BERTH_ARRAY_INDEX"] = variables["SLURM_ARRAY_TASK_ID"] = workload.array_index();
  const std::string& first_node = workload.status.run.pods.empty() ? pod.node : workload.status.run.pods.front().node;
  variables["BERTH_MASTER_ADDR"] = sources_.executor ? sources_.executor->address_of(first_node) : first_node;
  variables["BERTH_MASTER_PORT"] = cat(workload.status.run.port);
  const auto [nodes, is_new] = node_lists_.try_emplace({workload.id, pod.pod_set});
  if (is_new) nodes->second = node_list(workload, pod.pod_set);
  if (nodes->second.size() <= longest_variable) variables["BERTH_NODES"] = nodes->second;
  return variables;
}

const std::set<std::string>& LaunchBuilder::gpu_kinds() {
  if (!gpu_kinds_) gpu_kinds_ = gpu_kinds_of(objects_.nodes);
  return *gpu_kinds_;
}

const SlurmJob* LaunchBuilder::slurm_view(const Workload& workload, std::int64_t cpu_millis) {
  if (workload.spec.definition->run.slurm == Job::Slurm::None) return nullptr;
  const auto [known, is_new] = slurm_views_.try_emplace(workload.id);
  if (is_new) known->second = slurm_view_of(sources_.sql, workload, cpu_millis);
  return &known->second;
}

Seconds LaunchBuilder::grace_of(const Workload& workload, const Pod& pod) const {
  const ClusterQueue* queue = lookup(objects_.cluster_queues, workload.status.admission->cluster_queue);
  return std::min(workload.pod_sets()[pod.pod_set].pod.grace_period, maximum_grace_in(queue));
}

Stop LaunchBuilder::stop(const Workload& workload, const Pod& pod) const {
  const Seconds grace = pod.forced ? Seconds(0) : grace_of(workload, pod);
  Stop order{.pod = pod_id(workload, pod), .cause = cause_of_stop(workload, pod), .grace_seconds = grace.count()};
  if (workload.spec.definition->run.slurm == Job::Slurm::Whole) order.cause += slurm_stop_notice(workload, pod);
  const auto& warning = workload.spec.definition->run.warning;
  // Whoever asks for a requeue, often the job itself after its warning, has no need of another.
  const Condition* evicted = workload.status.conditions.if_true(condition::evicted);
  if (!warning || workload.status.run.ending || grace == Seconds(0) ||
      (evicted && evicted->reason == eviction::requeued))
    return order;
  // A pod that only waits for steps gets no signal, but has to stay as long as the one that does.
  order.warning_signal = runs_the_command(workload, pod) && !warning->goes_to_steps ? warning->signal : 0;
  order.warning_time = std::min<std::chrono::milliseconds>(warning->lead, std::chrono::milliseconds(grace) / 2);
  return order;
}

const Environment* LaunchBuilder::unsealed(const Workload& workload) {
  static const Environment none;
  const Definition& definition = *workload.spec.definition;
  if (definition.run.sealed_environment.empty()) return &none;
  const auto [known, is_new] = unsealed_.try_emplace({definition.id, workload.submitted_by});
  std::optional<Environment>& variables = known->second;
  if (is_new) variables = unseal_environment(sources_.state, workload.submitted_by, definition.run.sealed_environment);
  return variables ? &*variables : nullptr;
}

/// The sealed variables, the way to its site, and below those what lets other programs find the rest of the gang.
void LaunchBuilder::add_surroundings(const Workload& workload, const Pod& pod, Environment& own, Launch& launch) {
  Environment& base = launch.base_environment;
  if (const auto& site = sources_.site) {
    base[site_variable] = site->address;
    base[credential_variable] = site->credentials.of(workload.uid, pod.attempt);
    launch.secret_variables.insert(credential_variable);
    if (!site->certificate.empty()) launch.file_variables[site_certificate_variable] = site->certificate;
  }
  const Environment* sealed = unsealed(workload);
  for (const auto& variable : sealed ? *sealed : Environment()) {
    if (base.insert(variable).second) launch.secret_variables.insert(variable.first);
  }

  const Environment given = base;
  const int pods = workload.status.admission->pod_sets[pod.pod_set].count;
  // A script for Slurm sets these itself, and its mpirun calls srun.
  const bool finds_its_own_way = workload.spec.definition->run.slurm == Job::Slurm::Whole;
  if (!finds_its_own_way && (pods > 1 || workload.pod_sets().size() > 1))
    base.insert({{"MASTER_ADDR", own["BERTH_MASTER_ADDR"]}, {"MASTER_PORT", own["BERTH_MASTER_PORT"]}});
  if (!finds_its_own_way && workload.spec.definition->run.once && runs_the_command(workload, pod))
    prepare_for_mpi(pods, launch);
  std::set<std::string> names;
  for (const Environment* part : {&own, &base, &launch.file_variables}) {
    for (const auto& [name, value] : *part) {
      if (!name.starts_with("BERTH_") && (part == &own || !given.contains(name))) names.insert(name);
    }
  }
  base[own_variables_variable] = join(names, ",");
}

Launch LaunchBuilder::launch(const Workload& workload, const Pod& pod) {
  using Role = Program::Role;
  const PodTemplate& source = workload.pod_sets()[pod.pod_set].pod;
  const RunPolicy& policy = workload.spec.definition->run;
  const Node* node = lookup(objects_.nodes, pod.node);
  const auto [known, is_new] = requests_.try_emplace({workload.spec.definition->id, pod.pod_set});
  Amounts& request = known->second;
  if (is_new)
    request = node_request(to_amounts(request_on_site(*workload.spec.definition, pod.pod_set, objects_)),
                           objects_.default_pod_memory);
  const SlurmJob* slurm = slurm_view(workload, request["cpu"]);
  const auto in_directory = [&](const std::string& file) -> std::string {
    if (file.empty() || source.containers.empty()) return file;
    return std::filesystem::path(source.containers.front().working_directory) / file;
  };
  Launch launch{.id = pod_id(workload, pod),
                .workload = workload.name,
                .user = workload.submitted_by,
                .node = pod.node,
                .base_environment = {policy.base_environment.begin(), policy.base_environment.end()},
                .environment_file = in_directory(policy.env_file),
                .grace_seconds = grace_of(workload, pod).count(),
                .script = policy.script,
                .output_file = in_directory(file_name(policy.output_file, workload, pod, slurm)),
                .error_file = in_directory(file_name(policy.error_file.empty() ? policy.output_file : policy.error_file,
                                                     workload, pod, slurm)),
                .memory_limit_bytes = limit_of(source, "memory").value_or(0),
                .cpu_millis = request["cpu"],
                .memory_bytes = request["memory"],
                .devices = ids_of(pod.devices, [](std::string_view resource) { return resource == gpu_resource; }),
                .cpuset = node ? node->cpuset : "",
                .started_before = pod.started_at.has_value(),
                .umask = policy.umask,
                .limits = policy.soft_limits,
                .deadline = time_limit_reached_at(workload),
                .all_devices = device_texts(pod.devices),
                .cpu_limit_millis = limit_of(source, cpu_resource).value_or(0),
                .guarded_resources = guarded_resources(gpu_kinds(), request, pod.devices),
                .input_file = in_directory(file_name(policy.input_file, workload, pod, slurm)),
                .truncates_output = policy.truncates_output,
                .fallback_directory = policy.fallback_directory,
                .needs_images = policy.origin == Origin::Command};
  // Device numbers are then those that nvidia-smi shows, and not CUDA's order by speed.
  if (!launch.devices.empty()) launch.base_environment.emplace("CUDA_DEVICE_ORDER", "PCI_BUS_ID");
  Environment own = variables(workload, pod);
  if (node) own.merge(device_variables(*node, request, pod.devices));
  if (slurm) add_slurm_variables(*slurm, policy.slurm, pod, own);
  add_surroundings(workload, pod, own, launch);
  const PodPlace place{.objects = objects_, .workload = workload, .pod = pod, .executor = sources_.executor};
  for (const Container& container : source.init_containers) {
    launch.programs.push_back(program_of(place, container, container.sidecar ? Role::Sidecar : Role::Init, own));
  }
  for (const Container& container : source.containers)
    launch.programs.push_back(program_of(place, container, Role::Main, own));
  if (pod.pod_set == 0 && pod.rank == 0) launch.interaction = policy.interaction;
  if (!runs_the_command(workload, pod)) only_wait(launch);
  return launch;
}

}  // namespace berth::api
