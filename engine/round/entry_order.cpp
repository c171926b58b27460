#include <tuple>

#include "engine/round/entry.h"

namespace berth::engine {
namespace {

using Settle = std::function<bool(Entry&)>;

bool take_turns_by_priority(std::vector<Entry*>& entries, const Settle& settle) {
  std::ranges::stable_sort(entries, {}, [](const Entry* entry) {
    return std::tuple(entry->nomination.assignment.level, -std::int64_t{entry->workload->priority},
                      entry->workload->order_time);
  });
  return std::ranges::all_of(entries, [&](Entry* entry) { return settle(*entry); });
}

/// Each cohort passes up the entry whose admission would leave the child that it comes through with the least share.
/// A turn changes usage only on the path of its own queue, so only that path is played again.
class Tournament {
 public:
  Tournament(const CohortTree& tree, std::span<Entry* const> entries) : bids_(tree.node_count) {
    for (Entry* entry : entries) bids_[entry->queue->index] = bid(*entry->queue, entry);
    play_all(*tree.root);
  }

  /// The root has index 0.
  [[nodiscard]] Entry* winner() const { return bids_[0].entry; }

  void retire(const Entry& entry) {
    bids_[entry.queue->index] = {};
    for (const CohortSnapshot* cohort = entry.queue->parent; cohort; cohort = cohort->parent) play(*cohort);
  }

 private:
  struct Bid {
    Entry* entry = nullptr;
    bool over = false;
    Share share;

    [[nodiscard]] auto key() const {
      return std::tuple(over, share, -std::int64_t{entry->workload->priority}, entry->workload->order_time);
    }
  };

  static Bid bid(const QuotaNode& through, Entry* entry) {
    const Usage usage = entry->nomination.assignment.usage.beyond(entry->workload->charge);
    entry->queue->use(usage, 1);
    const bool over =
        std::ranges::any_of(usage, [&](const auto& item) { return item.amount > 0 && through.over(item.key); });
    const Share share = through.share();
    entry->queue->use(usage, -1);
    return {.entry = entry, .over = over, .share = share};
  }

  void play(const CohortSnapshot& cohort) {
    const Bid* best = nullptr;
    const auto consider = [&](const QuotaNode* child) {
      const Bid& offered = bids_[child->index];
      if (offered.entry && (!best || offered.key() < best->key())) best = &offered;
    };
    std::ranges::for_each(cohort.cohorts, consider);
    std::ranges::for_each(cohort.queues, consider);
    bids_[cohort.index] = best ? bid(cohort, best->entry) : Bid();
  }

  void play_all(const CohortSnapshot& cohort) {
    for (const CohortSnapshot* child : cohort.cohorts) play_all(*child);
    play(cohort);
  }

  std::vector<Bid> bids_;  ///< By the index of the node.
};

bool take_turns_in_tree(std::span<Entry* const> entries, const Settle& settle) {
  if (entries.size() == 1) return settle(*entries.front());
  Tournament tournament(*entries.front()->queue->tree, entries);
  while (Entry* next = tournament.winner()) {
    if (!settle(*next)) return false;
    tournament.retire(*next);
  }
  return true;
}

bool take_turns_by_share(std::vector<Entry*>& entries, const Settle& settle) {
  const auto tree_of = [](const Entry* entry) { return entry->queue->tree->order; };
  std::ranges::sort(entries, {}, tree_of);
  for (auto first = entries.begin(); first != entries.end();) {
    const auto last = std::ranges::upper_bound(entries, tree_of(*first), {}, tree_of);
    if (!take_turns_in_tree({first, last}, settle)) return false;
    first = last;
  }
  return true;
}

}  // namespace

void take_turns(std::span<Entry> entries, bool fair_sharing, const Settle& settle) {
  for (const bool with_claim : {true, false}) {
    std::vector<Entry*> turn;
    for (Entry& entry : entries) {
      if (!entry.refusal && entry.workload->has_claim() == with_claim) turn.push_back(&entry);
    }
    if (!(fair_sharing ? take_turns_by_share(turn, settle) : take_turns_by_priority(turn, settle))) return;
  }
}

}  // namespace berth::engine
