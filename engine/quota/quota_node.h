#pragma once

// The arithmetic of lending and borrowing in a tree of cohorts.

#include <compare>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "engine/model/resource_ids.h"

namespace berth::engine {

/// A (flavor, resource) that some member of a tree declares. The pairs of one resource have consecutive ids.
using PairId = std::uint32_t;
using Usage = Tally<PairId>;

struct CohortSnapshot;
struct CohortTree;

/// The figures of one node in one pair.
struct QuotaCell {
  Amount nominal = 0;
  std::optional<Amount> borrowing_limit;
  std::optional<Amount> lending_limit;
  Amount total = 0;       ///< Its own quota, and what its children lend it.
  Amount kept = 0;        ///< The part of the total that it does not lend.
  Amount ceiling = 0;     ///< The most that it could ever use.
  WideAmount used = 0;    ///< For a cohort: what its children use beyond what they keep.
  bool declared = false;  ///< By this node or one below it.

  [[nodiscard]] Amount spare() const { return std::max<Amount>(0, minus(kept, saturate(used))); }
  [[nodiscard]] bool over_with(Amount more) const { return total != unlimited && used + more > total; }
};

/// How much a node borrows, for fair sharing. One that borrows at weight 0 outranks every other.
struct Share {
  bool weightless = false;
  double value = 0;

  auto operator<=>(const Share&) const = default;
};

struct Borrowing {
  int level = 0;           ///< The height of the lowest node that can take the addition.
  bool contained = false;  ///< That node is below the root.
};

/// What a ClusterQueue and a cohort have in common in a round.
struct QuotaNode {
  std::string_view name;
  CohortTree* tree = nullptr;
  CohortSnapshot* parent = nullptr;
  std::size_t index = 0;  ///< Among all nodes of the tree.
  int height = 0;
  double weight = 1;
  std::vector<QuotaCell> cells;  ///< By PairId.

  /// Negative where more is in use than there is.
  [[nodiscard]] Amount free(PairId pair) const;
  [[nodiscard]] Amount available(PairId pair) const { return std::max<Amount>(0, free(pair)); }
  [[nodiscard]] bool has_room(const Usage& usage) const;

  /// Whether so much more would take this node past its borrowing limit, or one above it past its own or its total.
  [[nodiscard]] bool would_overrun(PairId pair, Amount more) const;

  [[nodiscard]] Borrowing borrowing(PairId pair, Amount more) const;

  [[nodiscard]] bool over(PairId pair) const { return cells[pair].over_with(0); }
  [[nodiscard]] bool borrows() const;
  [[nodiscard]] Share share() const;

  /// A negative amount gives quota back.
  void use(PairId pair, Amount amount);
  void use(const Usage& usage, int sign);

  [[nodiscard]] bool is_below(const QuotaNode& other) const;
};

struct ClusterQueueSnapshot;

struct CohortSnapshot : QuotaNode {
  std::vector<CohortSnapshot*> cohorts;       ///< By name.
  std::vector<ClusterQueueSnapshot*> queues;  ///< By name.
  std::vector<Amount> lendable;               ///< By PairId: the ceilings of the pair's resource, over all flavors.
};

/// A root cohort with all below it, or a ClusterQueue that has no cohort.
struct CohortTree {
  struct Pair {
    ResourceId resource = 0;
    std::string_view flavor;

    auto operator<=>(const Pair&) const = default;
  };

  std::vector<Pair> pairs;  ///< By PairId, and sorted.
  CohortSnapshot* root = nullptr;
  std::vector<ClusterQueueSnapshot*> queues;
  std::size_t node_count = 0;
  std::size_t order = 0;  ///< Trees are ordered by the name of their root.

  [[nodiscard]] std::optional<PairId> find(const Pair& pair) const;
};

}  // namespace berth::engine
