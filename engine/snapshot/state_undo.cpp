// The part of State that takes changes back.

#include <utility>

#include "base/ensure.h"
#include "engine/snapshot/state.h"

namespace berth::engine {

void State::mark() {
  ensure(!undo_ && changes_.workloads.empty(), "a mark is set once, where all is stored");
  undo_ = Undo{.stored_memory = stored_memory_,
               .unsettled = agenda_.changed,
               .just_reported = agenda_.just_reported,
               .was_settled = agenda_.settled_revision == revision_};
}

void State::keep_for_undo(WorkloadId id) {
  if (!undo_) return;
  const auto [place, is_new] = undo_->workloads.try_emplace(id);
  const Workload* workload = is_new ? lookup(site_.workloads, id) : nullptr;
  if (!workload) return;
  place->second = {.workload = *workload,
                   .deadline = agenda_.deadlines.of(id),
                   .unbound_since = agenda_.unbound.of(id),
                   .is_unlaunched = agenda_.unlaunched.contains(id)};
}

void State::take_out(const Undo& undo) {
  for (const auto& [id, kept] : undo.workloads) {
    const Workload* workload = lookup(site_.workloads, id);
    if (!workload) continue;
    snapshot_->take_out(*workload);
    if (kept.workload) continue;
    snapshot_->forget(*workload);
    site_.workloads.erase(id);
  }
}

void State::put_back(WorkloadId id, Undo::OfWorkload kept) {
  agenda_.deadlines.set(id, kept.deadline);
  agenda_.unbound.set(id, kept.unbound_since);
  if (kept.unbound_since) agenda_.unbound_with_news.insert(id);
  kept.is_unlaunched ? void(agenda_.unlaunched.insert(id)) : void(agenda_.unlaunched.erase(id));
  if (!kept.workload) return;
  snapshot_->put_in(site_.workloads.insert_or_assign(id, std::move(*kept.workload)).first->second);
}

void State::put_back_accounts(Undo& undo) {
  for (auto& [queue, history] : undo.usage_history) {
    set_history(queue, history.value_or(UsageHistory()));
    if (!history) site_.usage_history.erase(queue);
  }
  for (const auto& [user, history] : undo.shares) set_share(user, history);
  for (const auto& [line, used] : undo.spent) {
    const auto& [period, expense] = line;
    set_spent(period, expense, used.value_or(0));
    if (!used) site_.ledgers[period].erase(expense);
    if (site_.ledgers[period].empty()) site_.ledgers.erase(period);
  }
}

bool State::undo() {
  std::optional<Undo> undo = std::exchange(undo_, std::nullopt);
  if (!undo || undo->is_incomplete || is_editing_) return false;
  const bool has_objects = !undo->objects.empty();
  take_out(*undo);
  for (auto& [name, kept] : undo->queues) {
    const bool is_in_line = kept.sticky && !undo->workloads.contains(*kept.sticky);
    snapshot_->forest().queue(name)->waiting.restore(std::move(kept.memory),
                                                     is_in_line ? &snapshot_->of(*kept.sticky) : nullptr);
  }
  for (; !undo->objects.empty(); undo->objects.pop_back()) {
    auto& [key, object, way] = undo->objects.back();
    std::ranges::copy(snapshot_->replace(key, std::move(object), way), std::back_inserter(undo->unsettled));
  }
  for (auto& [id, kept] : undo->workloads) put_back(id, std::move(kept));
  put_back_accounts(*undo);

  changes_ = {};
  stored_memory_ = std::move(undo->stored_memory);
  if (has_objects) agenda_.bound_nothing_with.reset();
  agenda_.changed = std::move(undo->unsettled);
  agenda_.just_reported = std::move(undo->just_reported);
  agenda_.settled_revision = undo->was_settled ? std::optional(revision_) : std::nullopt;
  return true;
}

}  // namespace berth::engine
