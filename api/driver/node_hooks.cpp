#include "api/driver/node_hooks.h"

#include "api/operations/control_nodes.h"
#include "engine/commands/pod_reports.h"
#include "manifests/node_marks.h"

namespace berth::api {

using namespace engine;
using manifests::NodeMark;

namespace {

using Steady = HookPods::Steady;

constexpr const char* hooks_actor = "berth/hook";
constexpr std::size_t most_health_checks_at_once = 64;

std::string failure_in(const HookResult& result) {
  const HookResult::Failure& failure = result.failure.value();
  return formatted("{} hook {} failed{}: {}", name_of(result.task.key.when), failure.hook,
                   result.task.node.empty() ? "" : " on node " + result.task.node, failure.reason);
}

}  // namespace

void NodeHooks::take_own(std::vector<PodEvent>& events) {
  for (const PodEvent& event : events) {
    if (is_hook_pod(event.id)) pods_.take(event);
  }
  std::erase_if(events, [](const PodEvent& event) { return is_hook_pod(event.id); });
  for (HookResult& result : pods_.take_results()) {
    if (result.task.key.when == Hook::When::NodeHealth) --health_checks_;
    results_.push_back(std::move(result));
  }
}

void NodeHooks::take_own(Survey& survey) {
  std::erase_if(survey.tasks, [](const Survey::Task& task) { return task.pod && is_hook_pod(*task.pod); });
  closed_machines_.clear();
  for (const Survey::Machine& machine : survey.machines.value_or(std::vector<Survey::Machine>())) {
    if (!machine.ready || !machine.open || machine.draining) closed_machines_.insert(machine.name);
  }
}

void NodeHooks::take_in_results() {
  to_clear_.clear();
  news_.clear();
  for (const HookResult& result : results_) act_on(result);
}

void NodeHooks::act_on(const HookResult& result) {
  const HookTask& task = result.task;
  State& state = store_.state();
  if (task.key.when == Hook::When::NodeHealth) return mark_health(result);
  if (result.failure) {
    news_.push_back(formatted("{}; its workload is {}/{}", failure_in(result), task.variables.at("BERTH_NAMESPACE"),
                              task.variables.at("BERTH_WORKLOAD")));
    mark(
        task.node, [&](Json& node) { manifests::cordon_node_once(node, result.failure.value().reason); },
        formatted("node {} is cordoned", task.node));
  }
  if (task.key.when == Hook::When::AfterPod) return report_hooks_done(state, task.key.subject);
  if (result.failure)
    return report_refusal(state, task.key.subject, failure_in(result),
                          state.objects().has_hook(Hook::When::AfterPod) ? AfterPodHooks::Follow : AfterPodHooks::None);
  if (is_starting(state, task.key.subject)) to_clear_.push_back(task.then_start.value());
}

void NodeHooks::mark_health(const HookResult& result) {
  const std::string& name = result.task.hooks.front().first;
  const Hook* hook = lookup(store_.state().objects().hooks, name);
  if (!hook || *hook != result.task.hooks.front().second) return;
  if (result.failure && !result.failure->has_run) return news_.push_back(failure_in(result));
  const NodeMark wanted = !result.failure ? NodeMark::None : hook->drains ? NodeMark::Drained : NodeMark::Cordoned;
  const std::string reason = result.failure ? result.failure->reason : "";
  mark(
      result.task.node, [&](Json& node) { manifests::set_health_mark(node, name, wanted, reason); },
      result.failure ? failure_in(result)
                     : formatted("NodeHealth hook {} passes again on node {}", name, result.task.node));
}

void NodeHooks::mark(const std::string& node, const std::function<void(Json& node)>& change, const std::string& news) {
  if (!store_.state().objects().nodes.contains(node)) return;
  const std::string actor = store_.signature().actor;
  store_.flush();
  try {
    const Applied done =
        store_.write(hooks_actor, [&] { return edit_nodes(store_, Caller::admin(hooks_actor), {node}, change); });
    if (done.changes.front().action != "unchanged") news_.push_back(news);
  } catch (const Error& error) {
    // A refusal must not fail the step, or no write could ever mend its cause.
    news_.push_back(formatted("a hook cannot change node {}: {}", node, error.what()));
  }
  store_.sign(actor);
}

void NodeHooks::begin_health_checks() {
  const Objects& objects = store_.state().objects();
  std::erase_if(patrols_, [&](const auto& entry) {
    const Hook* hook = lookup(objects.hooks, entry.first);
    return !hook || *hook != entry.second.hook;
  });
  for (const auto& [name, hook] : objects.hooks) {
    if (hook.when != Hook::When::NodeHealth) continue;
    Patrol& patrol = patrols_.try_emplace(name, Patrol{.hook = hook}).first->second;
    if (patrol.nodes.empty() && patrol.next_round <= Steady::now()) {
      patrol.next_round = Steady::now() + hook.every;
      for (const auto& [node, spec] : objects.nodes) patrol.nodes.push_back(node);
    }
    for (; !patrol.nodes.empty() && health_checks_ < most_health_checks_at_once; patrol.nodes.pop_front()) {
      const Node* node = lookup(objects.nodes, patrol.nodes.front());
      if (!node || !node->ready || closed_machines_.contains(patrol.nodes.front())) continue;
      HookTask task = health_hook_task(name, hook, patrol.nodes.front(), *node);
      if (pods_.is_under_way(task.key)) continue;
      task.round = std::chrono::system_clock::now().time_since_epoch().count();
      pods_.begin(std::move(task));
      ++health_checks_;
    }
  }
}

std::vector<std::string> NodeHooks::committed() {
  results_.clear();
  std::ranges::move(std::exchange(to_clear_, {}), std::back_inserter(cleared_));
  return std::exchange(news_, {});
}

void NodeHooks::tell(Executor& executor) {
  pods_.tell(executor, [this](const std::string& node) { return !closed_machines_.contains(node); });
}

std::optional<Steady::time_point> NodeHooks::next_deadline() const {
  std::optional<Steady::time_point> next = pods_.next_deadline();
  for (const auto& [name, patrol] : patrols_) {
    // One with nodes left goes on when a check ends.
    if (patrol.nodes.empty()) next = std::min(patrol.next_round, next.value_or(patrol.next_round));
  }
  return next;
}

}  // namespace berth::api
