#pragma once

// Keeps placement from counting the whole tree for each gang.

#include <optional>
#include <set>
#include <vector>

#include "engine/topology/capacity.h"
#include "engine/topology/filling.h"
#include "engine/topology/room.h"

namespace berth::engine {

/// All that capacities depend on, besides the tree and its room. The number of pods is not part of it.
struct GangShape {
  PodShapePtr worker;
  PodShapePtr leader;  ///< Null if there is none.
  Slicing slicing;
  IdRange leaves;  ///< Those that may be used.

  bool operator==(const GangShape& other) const;

  /// Whether neither has a leader, and only their workers' requests tell them apart.
  [[nodiscard]] bool differs_only_in_request(const GangShape& other) const;
};

/// The capacity of every domain for one shape. It follows the room's journal, so keeping it current costs the paths
/// of the leaves that changed, not the tree.
class CapacityIndex {
 public:
  struct Ranked {
    std::int64_t slices = 0;
    std::int64_t pods = 0;
    DomainId domain = 0;

    auto operator<=>(const Ranked&) const = default;
  };

  /// The domains of one level that can hold the leader and more, tightest first, by what they hold beside it.
  using Ranking = std::set<Ranked>;

  /// Which leaves pass the filters of the workers, and of the leader.
  struct Eligibility {
    std::vector<bool> worker;
    std::vector<bool> leader;
  };

  CapacityIndex(const DomainTree& tree, const Room& room, GangShape shape, Eligibility eligibility);

  void catch_up();

  /// For a shape that has the same capacities at present. Call catch_up() first.
  void take_over(GangShape shape) { shape_ = std::move(shape); }

  /// It shows once the room has been touched there.
  void set_eligible(LeafId leaf, bool for_worker, bool for_leader);

  [[nodiscard]] bool counts(const Room& room) const { return room_ == &room; }
  [[nodiscard]] const GangShape& shape() const { return shape_; }
  [[nodiscard]] Capacities capacities() const { return capacities_; }

  /// In the whole tree, with the leader where it costs least.
  [[nodiscard]] std::int64_t total_slices() const;

  /// Built when first asked for, then kept current.
  const Ranking& ranking(Level level);
  std::optional<DomainId> tightest(Level level, std::int64_t slices);

  /// All that a placement depends on, besides the capacities.
  struct Question {
    std::int64_t slices = 0;
    Level start = 0;
    Style style = Style::BestFit;
    bool required = false;
    bool balanced = false;

    bool operator==(const Question&) const = default;
  };

  /// The heads of many queues ask the same in one round, so a few answers are kept until a capacity changes.
  [[nodiscard]] const Portions* answer_to(const Question& question) const;
  const Portions& keep_answer(const Question& question, Portions portions);

 private:
  [[nodiscard]] Capacity count(DomainId domain, Level level) const;
  [[nodiscard]] Capacity count_leaf(LeafId leaf) const;
  [[nodiscard]] std::optional<Ranked> ranked(DomainId domain) const;
  void count_all();

  /// Returns whether the capacity changed.
  bool refresh(DomainId domain, Level level);

  const DomainTree* tree_;
  const Room* room_;
  GangShape shape_;
  Eligibility eligibility_;
  Room::Version version_ = 0;
  std::vector<Capacity> capacities_;
  std::vector<std::optional<Ranking>> rankings_;
  std::int64_t top_slices_ = 0;
  std::vector<std::pair<Question, Portions>> answers_;
};

}  // namespace berth::engine
