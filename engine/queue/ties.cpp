#include "engine/queue/ties.h"

namespace berth::engine {

void Ties::count_namesake(const Workload& workload, int sign) {
  const auto group =
      namesakes_
          .try_emplace(cat(workload.name.space, '\0', workload.submitted_by, '\0', workload.spec.definition->title))
          .first;
  auto& members = group->second;
  if (!members.empty()) free_singletons_.erase(members.begin()->first);
  if (sign > 0) members[workload.id] = workload.status.ties.behind_namesake;
  if (sign < 0) members.erase(workload.id);
  if (!members.empty() && members.begin()->second) free_singletons_.insert(members.begin()->first);
  if (members.empty()) namesakes_.erase(group);
}

void Ties::count(const Workload& workload, int sign) {
  if (workload.finished()) return;
  if (!workload.spec.definition->title.empty() || workload.status.ties.behind_namesake) count_namesake(workload, sign);
  for (const Dependency& dependency : workload.status.ties.dependencies) {
    include(dependants_[dependency.uid], workload.id, sign);
    if (dependants_[dependency.uid].empty()) dependants_.erase(dependency.uid);
  }
  const auto& rules = workload.spec.definition->run.array;
  if (!rules) return;
  Array& array = arrays_[rules->uid];
  if (!array.throttled.empty()) to_open_.erase(*array.throttled.begin());
  array.unfinished += sign;
  if (workload.status.ties.throttled && workload.spec.active && !workload.holds_quota()) {
    include(array.throttled, workload.id, sign);
  } else if (workload.spec.active || workload.holds_quota()) {
    array.open += sign;
  }
  if (!array.throttled.empty() && (!rules->most_at_once || array.open < *rules->most_at_once))
    to_open_.insert(*array.throttled.begin());
  if (array.unfinished == 0) arrays_.erase(rules->uid);
}

std::vector<WorkloadId> Ties::dependants_of(std::string_view uid) const {
  const auto* found = lookup(dependants_, uid);
  return found ? std::vector(found->begin(), found->end()) : std::vector<WorkloadId>();
}

std::optional<WorkloadId> Ties::next_to_open() const {
  return to_open_.empty() ? std::nullopt : std::optional(*to_open_.begin());
}

std::optional<WorkloadId> Ties::next_singleton() const {
  return free_singletons_.empty() ? std::nullopt : std::optional(*free_singletons_.begin());
}

}  // namespace berth::engine
