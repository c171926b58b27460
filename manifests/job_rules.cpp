#include "manifests/job_rules.h"

#include "manifests/schema/jobs.h"

namespace berth::manifests {

using namespace engine;

namespace {

constexpr std::size_t most_rules = 20;

void check_container_name(const Field& name, const PodTemplate& pod) {
  auto all = pod.all_containers();
  name.check(std::ranges::find(all, name.text(), &Container::name) != all.end(),
             formatted("the pod has no container {}", name.text()));
  std::erase_if(all, [&](const Container* each) { return each->sidecar || each->name == name.text(); });
  if (!all.empty())
    name.warn("podFailurePolicy: containerName is not used; a rule sees the status of whichever container fails first");
}

IndexSet read_indexes(const Field& field, int indexes) {
  IndexSet set;
  for (const std::string& range : split(field.text(), ',')) {
    const auto ends = split(range, '-');
    const std::int64_t first = parse_integer(trim(ends.front())).value_or(-1);
    const std::int64_t last = parse_integer(trim(ends.back())).value_or(-1);
    field.check(ends.size() <= 2 && first >= 0 && first <= last && last < indexes,
                formatted("succeededIndexes must be a list such as 0,2-4, of indexes below {}", indexes));
    set.insert(static_cast<int>(first), static_cast<int>(last) + 1);
  }
  return set;
}

RestartRule::Action read_restart_action(const Field& action) {
  const std::size_t given = action.one_of(named("FailJobSet", "RestartJobSet", "RestartJobSetAndIgnoreMaxRestarts",
                                                "RestartJob", "RestartJobAndIgnoreMaxRestarts"));
  if (given > 2) action.warn(formatted("{} restarts all jobs of the set, and not only the one", action.text()));
  return static_cast<RestartRule::Action>(given > 2 ? given - 2 : given);
}

}  // namespace

std::vector<ExitRule> read_exit_rules(const Field& policy, const PodTemplate& pod, bool has_limit_per_index) {
  policy.expect(schema::pod_failure_policy);
  std::vector<ExitRule> rules;
  for (const Field& item : policy["rules"].items(0, most_rules)) {
    item.expect(schema::pod_failure_rule);
    const auto action = item["action"].choice<ExitRule::Action>();
    item.check(action != ExitRule::Action::FailIndex || has_limit_per_index, "FailIndex needs backoffLimitPerIndex");
    for (const Field& condition : item["onPodConditions"].items()) {
      if (action != ExitRule::Action::Ignore || condition["type"].text() != "DisruptionTarget")
        item.warn(formatted(
            "podFailurePolicy: {} on {} is not acted on; a pod that berth stops is run again, and does not count",
            name_of(action), condition["type"].text()));
    }
    const Field codes = item["onExitCodes"];
    item.check(codes || item["onPodConditions"], "a rule needs onExitCodes or onPodConditions");
    if (!codes) continue;
    codes.expect(schema::exit_code_requirement);
    if (codes["containerName"]) check_container_name(codes["containerName"], pod);
    ExitRule rule{.action = action, .is_for_all_others = codes["operator"].one_of(named("In", "NotIn")) == 1};
    for (const Field& code : codes["values"].items(1)) rule.codes.push_back(code.integer());
    rules.push_back(std::move(rule));
  }
  return rules;
}

std::vector<SuccessRule> read_success_rules(const Field& policy, int indexes) {
  policy.expect(schema::job_success_policy);
  std::vector<SuccessRule> rules;
  for (const Field& item : policy["rules"].items(0, most_rules)) {
    item.expect(schema::success_rule);
    item.check(indexes > 0, "needs completionMode: Indexed");
    item.check(item["succeededIndexes"] || item["succeededCount"], "a rule needs succeededIndexes or succeededCount");
    SuccessRule rule;
    rule.indexes.insert(0, indexes);
    if (item["succeededIndexes"]) rule.indexes = read_indexes(item["succeededIndexes"], indexes);
    const int all = rule.indexes.count(0, indexes);
    rule.count = item["succeededCount"].optional_integer().value_or(all);
    item.check(rule.count >= 1 && rule.count <= all, formatted("succeededCount must be from 1 to {}", all));
    rules.push_back(std::move(rule));
  }
  return rules;
}

std::vector<RestartRule> read_restart_rules(const Field& rules, const std::vector<PodSet>& pod_sets) {
  std::vector<RestartRule> read;
  for (const Field& item : rules.items()) {
    item.expect(schema::restart_rule);
    RestartRule rule{.action = read_restart_action(item["action"])};
    for (const Field& reason : item["onJobFailureReasons"].items()) rule.reasons.push_back(reason.choice<JobFailure>());
    for (const Field& name : item["targetReplicatedJobs"].items())
      rule.pod_sets.push_back(read_replicated_job(name, pod_sets, "failurePolicy"));
    if (item["onJobFailureMessagePatterns"].items().empty()) read.push_back(std::move(rule));
  }
  return read;
}

std::size_t read_replicated_job(const Field& name, const std::vector<PodSet>& pod_sets, std::string_view where) {
  const PodSet* found = find_by(pod_sets, &PodSet::name, lowercase(name.text()));
  name.check(found != nullptr, formatted("{} names no replicated job: {}", where, name.text()));
  return static_cast<std::size_t>(found - pod_sets.data());
}

}  // namespace berth::manifests
