#include "engine/snapshot/state.h"

#include <utility>

#include "base/ensure.h"
#include "base/option_name.h"
#include "engine/model/time_limits.h"

namespace berth::engine {

struct State::Before {
  Before() = default;
  Before(const Workload& workload, Snapshot& snapshot)
      : spec(workload.spec),
        reclaimable(workload.status.reclaimable),
        options(workload.status.options),
        reservations(workload.reservations()),
        admitted_attempt(workload.admitted() ? workload.status.admission->attempt : 0),
        queue(snapshot.queue_of(workload)),
        on_nodes(!snapshot.of(workload.id).node_usage.empty()),
        had_had_its_time(workload.status.run.has_had_its_time),
        running_since(admitted_attempt != 0 ? admitted_at(workload) : Time()) {}

  WorkloadSpec spec;
  std::vector<int> reclaimable;
  std::vector<Option> options;
  std::vector<AdmissionPtr> reservations;
  int admitted_attempt = 0;
  ClusterQueueSnapshot* queue = nullptr;
  bool on_nodes = false;
  bool had_had_its_time = false;
  Time running_since;
  Time idle_since;  ///< When the admitted attempt has ended, if it does so in this edit.
};

namespace {

AdmissionPtr same_attempt(const std::vector<AdmissionPtr>& among, const Admission& admission) {
  const auto found = std::ranges::find(among, admission.attempt, &Admission::attempt);
  return found == among.end() ? nullptr : *found;
}

}  // namespace

State::State(Site site, Time now)
    : site_(std::move(site)), now_(now), snapshot_(std::make_unique<Snapshot>(site_, now)) {
  for (const auto& [id, workload] : site_.workloads) agenda_.changed.push_back(id);
}

void State::begin(Time now, std::string actor) {
  now_ = now;
  actor_ = std::move(actor);
  snapshot_->advance(now);
}

Workload& State::touch(const Workload& workload) {
  if (++revision_ % 256 == 0 && while_busy) while_busy();
  keep_for_undo(workload.id);
  changes_.workloads[workload.id].workload = &workload;
  if (agenda_.changed.empty() || agenda_.changed.back() != workload.id) agenda_.changed.push_back(workload.id);
  // The Site owns it, and hands out const references so that nothing else can change it.
  return const_cast<Workload&>(workload);
}

void State::prepare_for(const Definition& definition) {
  if (definition.excludes_others() && !snapshot_->resources().counts_node_parts()) rebuild_snapshot(true);
}

void State::rebuild_snapshot(bool whole_nodes) {
  if (undo_) undo_->is_incomplete = true;
  snapshot_.reset();
  snapshot_ = std::make_unique<Snapshot>(site_, now_, whole_nodes, while_busy);
  agenda_.bound_nothing_with.reset();
}

const Workload& State::revive(Workload workload) {
  prepare_for(*workload.spec.definition);
  const WorkloadId id = workload.id;
  ensure(!site_.workloads.contains(id) && !workload.finished() && !workload.status.admission,
         "a workload comes back once, to wait");
  keep_for_undo(id);
  Workload& revived = touch(site_.workloads.emplace(id, std::move(workload)).first->second);
  changes_.workloads[id] = {.workload = &revived, .revived = true, .spec_changed = true, .options_changed = true};
  record(revived, EventAction::Retried);
  changes_.events.back().spec = revived.spec;
  snapshot_->attach(revived);
  return revived;
}

const Workload& State::add(Workload workload) {
  prepare_for(*workload.spec.definition);
  const WorkloadId id = workload.id;
  ensure(!site_.workloads.contains(id), "a new workload has an id of its own");
  keep_for_undo(id);
  Workload& added = touch(site_.workloads.emplace_hint(site_.workloads.end(), id, std::move(workload))->second);
  changes_.workloads[id] = {.workload = &added, .created = true, .options_changed = !added.status.options.empty()};
  record(added, EventAction::Created);
  changes_.events.back().spec = added.spec;

  snapshot_->attach(added);
  for (const Pod& pod : added.status.run.pods) {
    snapshot_->count_pod(added, pod, 1);
    changes_.pods.push_back({.workload = &added, .pod = pod});
  }
  log_reservations(added, {});
  if (const Condition* end = added.status.conditions.if_true(condition::finished); end && added.status.admission) {
    changes_.reservations.push_back({.workload = id,
                                     .at = now_,
                                     .admission = added.status.admission,
                                     .before = nullptr,
                                     .admitted_at = added.status.history.first_admitted_at,
                                     .released_at = end->since});
    if (const auto& admitted = added.status.history.first_admitted_at)
      spend(added, *added.status.admission, {.from = *admitted, .until = end->since});
  }
  if (added.holds_quota()) follow_share(added, snapshot_->queue_of(added));
  return added;
}

void State::edit(const Workload& workload, const std::function<void(Workload&)>& change) {
  Before before(workload, *snapshot_);
  before.idle_since = idle_since(workload);
  const WorkloadSnapshot& seen = snapshot_->of(workload.id);
  ClusterQueueSnapshot* waited_in = seen.waits_in;
  const ClassId old_class = seen.class_id;

  Workload& edited = touch(workload);
  ensure(!std::exchange(is_editing_, true), "one workload is edited at a time");
  snapshot_->detach(edited);
  change(edited);
  is_editing_ = false;
  snapshot_->attach(edited);

  if (edited.spec != before.spec) {
    ++edited.generation;
    changes_.workloads[edited.id].spec_changed = true;
    record(edited, EventAction::Updated);
    changes_.events.back().spec = edited.spec;
  }
  tidy_queue_state(edited, seen.waits_in == waited_in ? nullptr : waited_in, seen.class_id != old_class);
  log_reservations(edited, before);
  log_options(edited, before);
  if (!before.reservations.empty() || edited.holds_quota()) {
    follow_share(edited, before.queue);
    if (snapshot_->queue_of(edited) != before.queue) follow_share(edited, snapshot_->queue_of(edited));
  }
  wake_others(edited, before);
}

/// Drops what a workload has only while it stays in its queue, and bookmarks made for another class.
void State::tidy_queue_state(Workload& workload, ClusterQueueSnapshot* left, bool class_changed) {
  if (left && left->waiting.memory().sticky == workload.uid) make_sticky(*left, nullptr);
  WorkloadStatus& status = workload.status;
  if (!(left || class_changed) || !status.turn.has_place_in_line()) return;
  snapshot_->detach(workload);
  status.turn.bookmarks = {};
  if (left) status.turn.claim.clear();
  if (left || status.turn.parking != Parking::UntilSelected) status.turn.parking = Parking::None;
  snapshot_->attach(workload);
}

void State::log_reservations(const Workload& workload, const Before& before) {
  const auto held = workload.reservations();
  for (const AdmissionPtr& old : before.reservations) {
    if (same_attempt(held, *old)) continue;
    if (old->attempt == before.admitted_attempt)
      spend(workload, *old, {.from = before.running_since, .until = before.idle_since});
    changes_.reservations.push_back(
        {.workload = workload.id,
         .at = now_,
         .admission = old,
         .before = old,
         .admitted_at = std::nullopt,
         .released_at = old->attempt == before.admitted_attempt ? before.idle_since : now_});
  }
  for (const AdmissionPtr& admission : held) {
    ReservationChange change{.workload = workload.id,
                             .at = now_,
                             .admission = admission,
                             .before = same_attempt(before.reservations, *admission)};
    if (workload.admitted() && admission == workload.status.admission &&
        admission->attempt != before.admitted_attempt) {
      change.admitted_at = workload.status.conditions.find(condition::admitted)->since;
    }
    if (change.admitted_at || change.before != admission) changes_.reservations.push_back(std::move(change));
  }
}

void State::log_options(const Workload& workload, const Before& before) {
  if (workload.status.options == before.options) return;
  changes_.workloads[workload.id].options_changed = true;
  for (const Option& option : workload.status.options) {
    const Option* old = find_by(before.options, &Option::name, option.name);
    if (old && old->state == option.state && old->reason == option.reason) continue;
    record(workload, EventAction::OptionChanged, option.reason,
           {{"option", option.name},
            {"fullName", option_full_name(workload.name.name, option.name)},
            {"state", std::string(name_of(option.state))}});
  }
}

void State::wake_others(const Workload& workload, const Before& before) {
  const auto held = workload.reservations();
  const bool gave_up = std::ranges::any_of(before.reservations, [&](const auto& old) { return !contains(held, old); });
  const bool holder_changed =
      !held.empty() &&
      (workload.spec.priority != before.spec.priority || workload.status.reclaimable != before.reclaimable ||
       (before.admitted_attempt != 0 && workload.spec.time_limit != before.spec.time_limit) ||
       (workload.status.run.has_had_its_time && !before.had_had_its_time));
  if (snapshot_->policy().is_in_use() && !before.reservations.empty() &&
      (gave_up || holder_changed || workload.spec.time_limit != before.spec.time_limit ||
       workload.admitted() != (before.admitted_attempt != 0))) {
    while (const auto* ids = lookup(snapshot_->policy().passed_over(), workload.submitted_by))
      reconsider(this->workload(*ids->begin()));
    wake_those_behind_rules();
  }
  // Trees that share no quota can still share nodes.
  if (gave_up && before.on_nodes) wake_topology_users();
  if (!before.queue) return;
  if (gave_up || holder_changed || workload.finished() || (before.spec.active && !workload.spec.active)) {
    wake(*before.queue->tree);
  }
  if (workload.finished()) forget_preemptions(*before.queue->tree);
  if (!before.reservations.empty()) outdate_bookmarks(*before.queue);
}

void State::note(const Workload& workload, Condition condition) {
  const Condition* old = workload.status.conditions.find(condition.type);
  if (old && old->status == condition.status && old->reason == condition.reason && old->message == condition.message) {
    return;
  }
  touch(workload).status.conditions.set(std::move(condition));
}

void State::put_pod(const Workload& workload, Pod pod, const PodUse& used) {
  ensure(!is_editing_, "no pod changes while a workload is out of the snapshot");
  ensure(!pod.takes_room() || workload.holds_quota(), "only a workload with quota has pods that take room");
  auto& pods = touch(workload).status.run.pods;
  const auto key = [](const Pod& each) { return std::pair(each.pod_set, each.rank); };
  auto place = std::ranges::lower_bound(pods, key(pod), {}, key);
  const bool replaces = place != pods.end() && key(*place) == key(pod);
  const bool freed_leaves = replaces && snapshot_->count_pod(workload, *place, -1);
  // Without a topology too, the room on nodes decides whether a workload needs those that are set aside.
  if (replaces && place->takes_room() && !pod.takes_room() && !site_.objects.node_reservations.empty())
    wake_those_behind_rules();
  *(replaces ? place : pods.emplace(place)) = pod;
  if (!snapshot_->count_pod(workload, pod, 1) && freed_leaves) wake_topology_users();
  changes_.pods.push_back({.workload = &workload, .pod = std::move(pod), .used = used});
}

Time State::idle_since(const Workload& workload) const {
  if (!agenda_.just_reported.contains(workload.id) || !workload.admitted() || workload.status.run.pods.empty())
    return now_;
  Time last = workload.status.conditions.find(condition::admitted)->since;
  for (const Pod& pod : workload.status.run.pods) last = std::max(last, pod.ended_at.value_or(now_));
  return std::min(last, now_);
}

void State::record(const Workload& workload, EventAction action, std::string_view reason, Event::Detail detail) {
  changes_.events.push_back({.at = now_,
                             .actor = actor_,
                             .workload = workload.id,
                             .action = action,
                             .reason = std::string(reason),
                             .detail = std::move(detail)});
}

void State::record_for(std::string actor, const Workload& workload, EventAction action) {
  changes_.events.push_back({.at = now_, .actor = std::move(actor), .workload = workload.id, .action = action});
}

void State::check_in_step(const Workload& workload) {
  const WorkloadSnapshot& seen = snapshot_->of(workload.id);
  ensure(seen.workload == &workload && seen.priority == workload.spec.priority,
         "the snapshot shows a workload as it is");
  ensure(workload.holds_quota() == (snapshot_->holder(workload.uid) == &workload),
         "the snapshot knows who holds quota");
  ensure(!workload.finished() || (!seen.waits_in && !seen.holds_in), "a finished workload is in no queue");
  for (const auto& [pair, amount] : seen.charge)
    ensure(seen.holds_in->cells[pair].used >= amount, "a queue's usage includes that of each of its holders");
}

Changes State::take_changes(Wakes wakes) {
  ensure(!is_editing_, "no half-made edit is stored");
  for (auto& [queue, before] : std::exchange(stored_memory_, {})) {
    const QueueMemory* kept = lookup(site_.queue_memory, queue);
    QueueMemory after = kept ? *kept : QueueMemory();
    if (after == before) continue;
    if (wakes == Wakes::Keep && after == QueueMemory{.sticky = before.sticky}) {
      changes_.unstored_wakes.push_back(queue);
      stored_memory_.emplace(queue, std::move(before));
    } else {
      changes_.queue_memory.push_back({.queue = queue, .before = std::move(before), .after = std::move(after)});
    }
  }
  for (const auto& [id, change] : changes_.workloads) {
    check_in_step(*change.workload);
    if (!change.workload->finished()) continue;
    snapshot_->forget(*change.workload);
    agenda_.deadlines.set(id, std::nullopt);
    agenda_.unbound.set(id, std::nullopt);
    agenda_.unlaunched.erase(id);
    changes_.retired.insert(site_.workloads.extract(id));
  }
  return std::exchange(changes_, {});
}

}  // namespace berth::engine
