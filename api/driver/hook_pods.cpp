#include "api/driver/hook_pods.h"

#include <fstream>

#include "base/remove_tree.h"

namespace berth::api {

using engine::Hook;

namespace {

using Wall = std::chrono::system_clock;

/// No pod set has an underscore in its name.
constexpr std::string_view hook_prefix = "hook_";
constexpr int most_losses = 3;
/// Longer than an executor takes to give up on a pod that it cannot place.
constexpr std::chrono::seconds longest_start(60);

PodId pod_for(const HookTask& task, const std::string& hook, int losses) {
  PodId pod = task.key.subject;
  const std::size_t digest = std::hash<std::string>()(formatted("{} {} {} {}", pod.pod_set, hook, task.round, losses));
  pod.pod_set = formatted("{}{}_{:x}", hook_prefix, name_of(task.key.when), digest);
  return pod;
}

Launch launch_of(const PodId& pod, const HookTask& task, std::size_t index, const Executor& executor) {
  const auto& [name, hook] = task.hooks[index];
  Program program{.name = "hook",
                  .command = {"/bin/sh", "-c", R"(exec "$@" <"$BERTH_SUBJECT" 2>&1)", name},
                  .directory = "/",
                  .environment = task.variables};
  program.command.insert(program.command.end(), hook.command.begin(), hook.command.end());
  program.environment.insert({{"PATH", hook_path}, {"BERTH_HOOK", name}, {"BERTH_WHEN", cat(name_of(hook.when))}});
  return {.id = pod,
          .workload = {.name = name, .space = "hooks"},
          .user = executor.hook_user(),
          .node = task.node,
          .programs = {std::move(program)},
          .grace_seconds = 0,
          .memory_bytes = executor.default_memory_bytes(),
          .file_variables = {{"BERTH_SUBJECT", task.input + "\n"}},
          .is_hook = true};
}

}  // namespace

bool is_hook_pod(const PodId& pod) { return pod.pod_set.starts_with(hook_prefix); }

void HookPods::begin(HookTask task) {
  if (task.hooks.empty()) return results_.push_back({.task = std::move(task)});
  const Key key = task.key;
  if (const auto [run, is_new] = runs_.try_emplace(key, Run{.task = std::move(task)}); is_new) queue_start(run->second);
}

void HookPods::abandon(const HookTask& task) {
  if (const auto run = runs_.extract(task.key)) {
    if (!to_start_.contains(run.mapped().pod)) to_kill_.insert(run.mapped().pod);
    return forget_pod(run.mapped());
  }
  for (const auto& [name, hook] : task.hooks) {
    for (int losses = 0; losses < most_losses; ++losses) {
      std::error_code unreadable;
      if (const PodId pod = pod_for(task, name, losses); exists(state_.folder_of(pod), unreadable))
        to_kill_.insert(pod);
    }
  }
}

void HookPods::clear_old_health_checks() {
  std::error_code missing;
  for (const auto& folder : std::filesystem::directory_iterator(state_.pods() / health_uid, missing)) {
    const auto pod = pod_of_folder(health_uid, folder.path().filename());
    if (pod && !by_pod_.contains(*pod)) to_kill_.insert(*pod);
  }
}

void HookPods::queue_start(Run& run) {
  const auto& [name, hook] = run.task.hooks[run.next];
  run.pod = pod_for(run.task, name, run.losses);
  run.started_at.reset();
  by_pod_[run.pod] = run.task.key;
  to_start_.insert(run.pod);
  set_deadline(run, Steady::now() + longest_start + hook.timeout);
}

void HookPods::set_deadline(Run& run, Steady::time_point deadline) {
  deadlines_.erase({std::exchange(run.deadline, deadline), run.task.key});
  deadlines_.emplace(deadline, run.task.key);
}

void HookPods::forget_pod(const Run& run) {
  by_pod_.erase(run.pod);
  to_start_.erase(run.pod);
  deadlines_.erase({run.deadline, run.task.key});
}

void HookPods::conclude_hook(Run& run, const std::string& reason, bool has_run) {
  forget_pod(run);
  if (!reason.empty() && !run.failure)
    run.failure = {.hook = run.task.hooks[run.next].first, .reason = reason, .has_run = has_run};
  run.losses = 0;
  // One AfterPod hook's failure is no reason to leave the others' work undone.
  const bool goes_on = !run.failure || run.task.key.when == Hook::When::AfterPod;
  if (++run.next < run.task.hooks.size() && goes_on) return queue_start(run);
  const Key key = run.task.key;
  if (!run.is_judged) results_.push_back({.task = std::move(run.task), .failure = std::move(run.failure)});
  runs_.erase(key);
}

void HookPods::take(const PodEvent& event) {
  const Key* key = lookup(by_pod_, event.id);
  if (!key && event.kind != PodEvent::Kind::Started) remove_files(event.id);
  if (!key) return;
  Run& run = runs_.at(*key);
  const Hook& hook = run.task.hooks[run.next].second;
  if (event.kind == PodEvent::Kind::Started) {
    run.started_at = event.at;
    if (!run.is_judged) set_deadline(run, Steady::now() + (event.at + hook.timeout - Wall::now()));
    return;
  }
  const std::string output = event.exit_code == 0 ? "" : output_of(event.id);
  remove_files(event.id);
  if (event.exit_code && !event.interrupted) {
    // No server may have been there to stop it.
    if (event.at > run.started_at.value_or(event.at) + hook.timeout) return conclude_hook(run, timeout_reason(hook));
    return conclude_hook(run, event.exit_code == 0 ? "" : reason_in(output, *event.exit_code));
  }
  if (++run.losses == most_losses || hook.when == Hook::When::NodeHealth)
    return conclude_hook(run, output.empty() ? "it vanished without an exit status" : reason_in(output, 0), false);
  forget_pod(run);
  queue_start(run);
}

/// The verdict does not wait for its death: a program that asks a broken GPU may be unable to die.
void HookPods::time_out(Run& run) {
  to_kill_.insert(run.pod);
  const auto& [name, hook] = run.task.hooks[run.next];
  if (hook.when != Hook::When::NodeHealth) return conclude_hook(run, timeout_reason(hook));
  deadlines_.erase({run.deadline, run.task.key});
  run.is_judged = true;
  results_.push_back({.task = run.task, .failure = {{.hook = name, .reason = timeout_reason(hook)}}});
}

std::vector<HookResult> HookPods::take_results() {
  while (!deadlines_.empty() && deadlines_.begin()->first <= Steady::now())
    time_out(runs_.at(deadlines_.begin()->second));
  return std::exchange(results_, {});
}

void HookPods::tell(Executor& executor, const std::function<bool(const std::string& node)>& can_run_on) {
  for (; !to_kill_.empty(); to_kill_.erase(to_kill_.begin()))
    executor.stop_as_ordered({.pod = *to_kill_.begin(), .grace_seconds = 0});
  while (!to_start_.empty()) {
    Run& run = runs_.at(by_pod_.at(*to_start_.begin()));
    std::error_code unreadable;
    if (!can_run_on(run.task.node) && !exists(state_.folder_of(run.pod), unreadable)) {
      conclude_hook(run, "it could not be run, since the node was down or took no new work", false);
      continue;
    }
    executor.start(launch_of(run.pod, run.task, run.next, executor));
    to_start_.erase(run.pod);
  }
}

std::optional<HookPods::Steady::time_point> HookPods::next_deadline() const {
  if (!results_.empty()) return Steady::now();
  return deadlines_.empty() ? std::nullopt : std::optional(deadlines_.begin()->first);
}

/// The hook's own errors are in the first. The second has the executor's.
std::string HookPods::output_of(const PodId& pod) const {
  std::string output;
  for (const char* log : {output_log, error_log}) {
    std::array<char, 4096> block{};
    std::ifstream file(state_.folder_of(pod) / log);
    output.append(block.data(), static_cast<std::size_t>(file.read(block.data(), block.size()).gcount()));
  }
  return output;
}

/// Those of a pod's hooks stay as long as its workload does.
void HookPods::remove_files(const PodId& pod) const {
  if (pod.workload_uid != health_uid) return;
  remove_tree(state_.folder_of(pod));
  remove_tree(state_.scratch_of(pod));
}

}  // namespace berth::api
