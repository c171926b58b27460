#include "engine/commands/site_edit.h"

#include <berth/error.h>

#include "engine/commands/edit_in_place.h"
#include "engine/lifecycle/options.h"
#include "engine/lifecycle/queue_rules.h"

namespace berth::engine {
namespace {

using Names = std::set<std::string>;

std::vector<std::string> users_of(const ObjectKey& key, State& state) {
  const std::string& name = key.name.name;
  std::vector<std::string> users = state.objects().users_of(key);
  if (key.kind != Kind::ClusterQueue) return users;
  for (const auto& [uid, holder] : state.snapshot().holders()) {
    if (holder->status.admission->cluster_queue == name && !holder->deletion_requested_at) {
      users.push_back(formatted("Workload {}", holder->name.text()));
    }
  }
  std::ranges::sort(users);
  return users;
}

void check_unused(const ObjectKey& key, State& state) {
  const auto users = users_of(key, state);
  if (users.empty()) return;
  throw Error(Error::Code::Conflict, formatted("{} is in use by {}", key.text(), some_of(users, std::ssize(users))));
}

std::int64_t count_outdated_assignments(State& state) {
  return std::ranges::count_if(state.snapshot().holders(), [&](const auto& entry) {
    return !entry.second->leaving() && has_outdated_levels(*entry.second->status.admission, state.objects());
  });
}

void check_no_double_booking(State& state, const ObjectKey& key) {
  const auto& bookings = state.snapshot().policy().calendar.bookings();
  const Calendar::Booking* own = find_by(bookings, &Calendar::Booking::name, key.name.name);
  for (const Calendar::Booking& other : bookings) {
    if (!own || &other == own ||
        own->spec->window.overlap(other.spec->window.from, other.spec->window.until) == Duration(0))
      continue;
    // A node that is listed need not exist yet.
    const auto listed = std::ranges::find_first_of(own->spec->nodes, other.spec->nodes);
    std::string shared = listed == own->spec->nodes.end() ? "" : *listed;
    for (NodeId node = 0; node < own->takes.size() && shared.empty(); ++node) {
      if (own->takes[node] && other.takes[node]) shared = *state.snapshot().fleet().nodes()[node].name;
    }
    if (shared.empty()) continue;
    throw Error(Error::Code::Conflict,
                formatted("{}: NodeReservation {} has node {} from {} until {}", key.text(), other.name, shared,
                          format_second(other.spec->window.from), format_second(other.spec->window.until)));
  }
}

bool has_queues(const CohortSnapshot* cohort) {
  return cohort && (!cohort->queues.empty() || std::ranges::any_of(cohort->cohorts, has_queues));
}

/// The queues of every tree in which one of these objects takes part.
Names queues_concerned(Forest& forest, const std::set<ObjectKey>& keys) {
  std::set<const CohortTree*> trees;
  for (const auto& [kind, name] : keys) {
    const QuotaNode* owner = kind == Kind::ClusterQueue ? forest.queue(name.name) : nullptr;
    if (kind == Kind::Cohort && has_queues(lookup(forest.cohorts(), name.name)))
      owner = &forest.cohorts().at(name.name);
    if (owner) trees.insert(owner->tree);
    if (kind != Kind::Configuration && kind != Kind::ResourceFlavor) continue;
    for (const ClusterQueueSnapshot& queue : forest.queues()) {
      if (kind == Kind::Configuration || contains(queue.spec->flavor_names(), name.name)) trees.insert(queue.tree);
    }
  }
  Names names;
  for (const CohortTree* tree : trees) {
    for (const ClusterQueueSnapshot* queue : tree->queues) names.emplace(queue->name);
  }
  return names;
}

Names inactive_queues(Forest& forest) {
  Names names;
  for (const ClusterQueueSnapshot& queue : forest.queues()) {
    if (!queue.active()) names.emplace(queue.name);
  }
  return names;
}

void wake(State& state, const std::set<ObjectKey>& keys, Names concerned, const Names& were_inactive) {
  Forest& forest = state.snapshot().forest();
  concerned.merge(queues_concerned(forest, keys));
  for (const CohortTree& tree : forest.trees()) {
    const bool woken = std::ranges::any_of(tree.queues, [&](const ClusterQueueSnapshot* queue) {
      const std::string name(queue->name);
      return concerned.contains(name) || (queue->active() && were_inactive.contains(name));
    });
    if (!woken) continue;
    state.wake(tree);
    state.forget_preemptions(tree);
    for (const ClusterQueueSnapshot* queue : tree.queues) state.outdate_bookmarks(*queue);
  }
  const auto concerns_nodes = [](const ObjectKey& key) {
    return key.kind == Kind::Node || key.kind == Kind::Pod || key.kind == Kind::Topology;
  };
  if (std::ranges::any_of(keys, concerns_nodes)) state.wake_topology_users();
}

void let_workload_follow(State& state, const Workload& workload, const std::set<ObjectKey>& keys) {
  const WorkloadSpec& spec = workload.spec;
  const ClusterQueueSnapshot* queue = state.snapshot().of(workload.id).waits_in;
  if (workload.status.turn.parking == Parking::UntilSelected && queue &&
      state.objects().selects(*queue->spec, workload.name.space)) {
    state.edit(workload, [](Workload& edited) { edited.status.turn.parking = Parking::None; });
  }
  const PriorityClass* named = lookup(state.objects().priority_classes, spec.priority_class);
  if (named && named->value != spec.priority && spec.priority_class_kind == PriorityClassKind::WorkloadPriorityClass &&
      keys.contains({.kind = Kind::WorkloadPriorityClass, .name = {.name = spec.priority_class, .space = ""}})) {
    state.edit(workload, [named](Workload& edited) { edited.spec.priority = named->value; });
  }
  follow_option_policy(state, workload);
}

void check_result(State& state, const SiteEdit& edit, std::span<const ObjectKey> removals,
                  const std::set<ObjectKey>& keys) {
  for (const ObjectKey& key : removals) check_unused(key, state);
  for (const ObjectKey& key : keys) {
    if (key.kind == Kind::NodeReservation) check_no_double_booking(state, key);
    if (key.kind != Kind::Cohort || edit.allow_cohort_cycles || !state.objects().leads_into_cycle(key.name.name))
      continue;
    throw Error(Error::Code::Invalid,
                formatted("{}: spec.parentName: following the parents leads into a cycle", key.text()));
  }
}

/// With a new snapshot. Returns all workloads, since any may be concerned.
std::vector<WorkloadId> edit_wholesale(State& state, SiteEdit& edit) {
  const std::int64_t outdated_before = count_outdated_assignments(state);
  state.edit_objects([&](Objects& objects) {
    for (auto& [name, object] : edit.puts) objects.put(name, std::move(object));
    for (const ObjectKey& key : edit.removals) objects.erase(key);
  });
  if (const auto evictions = count_outdated_assignments(state) - outdated_before;
      evictions > 0 && !edit.allow_evictions) {
    throw Error(Error::Code::Conflict,
                formatted("this change of a Topology's levels would evict {}; use --force to go ahead",
                          counted(evictions, "workload")));
  }
  std::vector<WorkloadId> all;
  for (const auto& entry : state.site().workloads) all.push_back(entry.first);
  return all;
}

/// The rules reach across trees, and take part in the classes.
void wake_for_rules(State& state, const std::set<ObjectKey>& keys, std::span<const WorkloadId> attached) {
  state.reconsider_all();
  std::set<const CohortTree*> trees;
  for (const WorkloadId id : attached) {
    if (const ClusterQueueSnapshot* queue = state.snapshot().of(id).waits_in) trees.insert(queue->tree);
  }
  const bool is_for_all = attached.size() == state.site().workloads.size() ||
                          std::ranges::count(keys, Kind::NodeReservation, &ObjectKey::kind) > 0;
  for (const CohortTree& tree : state.snapshot().forest().trees()) {
    if (is_for_all || trees.contains(&tree)) state.wake(tree);
  }
}

}  // namespace

void edit_site(State& state, SiteEdit edit) {
  std::set<ObjectKey> keys(edit.removals.begin(), edit.removals.end());
  for (const auto& [name, object] : edit.puts) keys.insert(key_of(name, object));
  if (keys.empty()) return;

  Names concerned = queues_concerned(state.snapshot().forest(), keys);
  const Names were_inactive = inactive_queues(state.snapshot().forest());
  const bool had_rules = state.snapshot().policy().is_in_use();
  const std::vector<ObjectKey> removals = edit.removals;
  auto [workloads, attached] = edit_in_place(state, edit);
  if (!edit.puts.empty() || !edit.removals.empty()) workloads = attached = edit_wholesale(state, edit);
  check_result(state, edit, removals, keys);

  wake(state, keys, std::move(concerned), were_inactive);
  if (had_rules || state.snapshot().policy().is_in_use()) wake_for_rules(state, keys, attached);
  for (const WorkloadId id : workloads) {
    if (!state.workload(id).finished()) let_workload_follow(state, state.workload(id), keys);
  }
}

}  // namespace berth::engine
