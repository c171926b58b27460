#include "engine/topology/balance.h"

#include <cmath>
#include <map>
#include <tuple>

namespace berth::engine {
namespace {

using List = std::vector<DomainId>;

/// The fewest domains that hold the gang, taken largest first.
struct Cover {
  std::optional<DomainId> leader;
  List others;

  [[nodiscard]] std::int64_t size() const { return std::ssize(others) + (leader ? 1 : 0); }
};

/// Domains of the preferred level that share a parent, and the fewest slices that each domain used there would get.
struct Siblings {
  IdRange members;
  std::int64_t threshold = 0;
  std::int64_t members_needed = 0;
};

class Balancer {
 public:
  Balancer(const DomainTree& tree, const CapacityIndex& index, Level preferred, std::int64_t slices)
      : tree_(tree),
        slicing_(index.shape().slicing),
        original_(index.capacities()),
        pruned_(original_.begin(), original_.end()),
        filler_(tree, slicing_, pruned_, Style::BestFit),
        has_leader_(index.shape().leader != nullptr),
        preferred_(preferred),
        balanced_(preferred == tree.leaf_level() ? preferred : preferred + 1),
        slices_(slices) {}

  std::optional<Portions> place() {
    const auto family = best_family();
    if (!family) return std::nullopt;
    auto domains = narrow(family->members);
    if (domains) domains = tightest_subset(*domains);
    auto portions = domains ? hand_out(*domains, family->threshold) : std::nullopt;
    return portions ? filler_.split_down(std::move(*portions), balanced_) : std::nullopt;
  }

 private:
  [[nodiscard]] std::optional<Cover> cover(List domains) const {
    Cover cover;
    std::int64_t need = slices_;
    if (has_leader_) {
      const DomainId first = filler_.in_leader_order(domains).front();
      if (!pruned_[first].holds_leader) return std::nullopt;
      cover.leader = first;
      need -= pruned_[first].slices_beside_leader;
      std::erase(domains, first);
    }
    for (const DomainId id : filler_.in_plain_order(std::move(domains))) {
      if (need <= 0) break;
      cover.others.push_back(id);
      need -= pruned_[id].slices;
    }
    return need <= 0 ? std::optional(cover) : std::nullopt;
  }

  /// Takes the domains that cannot reach the threshold out of the family's figures.
  void prune(IdRange family, std::int64_t threshold) {
    const Slicing outermost = slicing_.outermost_only();
    for (const DomainId id : tree_.below(family, preferred_, balanced_).ids()) {
      const Capacity& whole = original_[id];
      const bool loses_leader = has_leader_ && whole.holds_leader && whole.slices_beside_leader < threshold;
      for (const DomainId leaf : tree_.below({.first = id, .last = id + 1}, balanced_, tree_.leaf_level()).ids()) {
        const Capacity& own = original_[leaf];
        pruned_[leaf] = loses_leader ? Capacity{.pods = own.pods, .slices = own.slices} : own;
        if (whole.slices < threshold) pruned_[leaf] = {.holds_leader = !has_leader_};
      }
    }
    for (Level level = tree_.leaf_level(); level-- > preferred_;) {
      for (const DomainId id : tree_.below(family, preferred_, level).ids()) {
        const IdRange children = tree_.children(id);
        pruned_[id] = outermost.of_parent(Capacities(pruned_).subspan(children.first, children.size()), level);
      }
    }
  }

  /// Leaves the family's figures pruned to the threshold that it returns.
  std::optional<Siblings> assess(IdRange members) {
    const auto fine = cover(tree_.below(members, preferred_, balanced_).ids());
    if (!fine) return std::nullopt;
    std::int64_t threshold = slices_ / fine->size();
    if (fine->leader) threshold = std::min(threshold, original_[*fine->leader].slices_beside_leader);
    if (!fine->others.empty()) threshold = std::min(threshold, original_[fine->others.back()].slices);

    prune(members, threshold);
    auto coarse = cover(members.ids());
    if (!coarse && has_leader_ && !fine->others.empty()) {
      threshold = std::min(threshold, original_[fine->others.back()].slices_beside_leader);
      prune(members, threshold);
      coarse = cover(members.ids());
    }
    if (!coarse || threshold == 0) return std::nullopt;
    return Siblings{.members = members, .threshold = threshold, .members_needed = coarse->size()};
  }

  std::optional<Siblings> best_family() {
    if (preferred_ == 0) return assess(tree_.domains(0));
    const auto merit = [](const Siblings& family) { return std::pair(family.threshold, -family.members_needed); };
    std::optional<Siblings> best;
    for (const DomainId parent : tree_.domains(preferred_ - 1).ids()) {
      const auto family = assess(tree_.children(parent));
      if (family && (!best || merit(*family) > merit(*best))) best = family;
    }
    return best;
  }

  [[nodiscard]] double entropy(DomainId domain) const {
    std::vector<double> sizes;
    double total = 0;
    for (const DomainId child : tree_.children(domain).ids()) {
      if (pruned_[child].pods > 0) total += sizes.emplace_back(static_cast<double>(pruned_[child].pods));
    }
    std::ranges::sort(sizes);
    double sum = 0;
    for (const double size : sizes) sum -= size / total * std::log2(size / total);
    return sum;
  }

  /// The domains of the balanced level that are left once the members to use are chosen, in path order.
  [[nodiscard]] std::optional<List> narrow(IdRange family) const {
    List members = family.ids();
    if (balanced_ == preferred_) return members;
    std::vector<double> entropies;
    for (const DomainId id : members) entropies.push_back(entropy(id));
    std::ranges::sort(members, {}, [&](DomainId id) {
      return std::tuple(!pruned_[id].holds_leader, -pruned_[id].slices_beside_leader, -entropies[id - family.first],
                        id);
    });
    const auto kept = tightest_subset(members);
    if (!kept) return std::nullopt;
    List domains;
    for (const DomainId id : *kept) tree_.children(id).append_to(domains);
    std::ranges::sort(domains);
    return domains;
  }

  /// As many domains as the cover has, with the least room that still holds the gang. Of subsets that weigh the same
  /// the first one found is kept, which is the one that ends earliest in the list.
  [[nodiscard]] std::optional<List> tightest_subset(const List& list) const {
    struct Sum {
      bool has_leader;
      std::int64_t pods;
      auto operator<=>(const Sum&) const = default;
    };
    struct Step {
      DomainId last;
      Sum before;
    };
    const auto greedy = cover(list);
    if (!greedy) return std::nullopt;
    const Sum goal{.has_leader = true, .pods = slices_ * slicing_.size()};
    std::vector<std::map<Sum, Step>> by_size(static_cast<std::size_t>(greedy->size()) + 1);
    by_size[0][{.has_leader = !has_leader_, .pods = 0}] = {};

    for (const DomainId id : list) {
      const Capacity& capacity = pruned_[id];
      for (std::size_t size = by_size.size() - 1; size > 0; --size) {
        for (const auto& [sum, step] : by_size[size - 1]) {
          if (sum >= goal || capacity.slices == 0) break;
          by_size[size].try_emplace({.has_leader = sum.has_leader, .pods = sum.pods + capacity.pods},
                                    Step{.last = id, .before = sum});
        }
        for (const auto& [sum, step] : by_size[size - 1]) {
          if (sum.has_leader || !capacity.holds_leader) break;
          by_size[size].try_emplace({.has_leader = true, .pods = sum.pods + capacity.pods_beside_leader},
                                    Step{.last = id, .before = sum});
        }
      }
    }

    const auto lightest = by_size.back().lower_bound(goal);
    if (lightest == by_size.back().end()) return std::nullopt;
    List subset;
    for (Sum sum = lightest->first; by_size.size() > 1; by_size.pop_back()) {
      const Step step = by_size.back().at(sum);
      subset.push_back(step.last);
      sum = step.before;
    }
    return subset;
  }

  [[nodiscard]] std::optional<Portions> hand_out(const List& domains, std::int64_t threshold) const {
    std::int64_t spare = slices_ - std::ssize(domains) * threshold;
    if (spare < 0) return std::nullopt;
    Portions portions;
    for (const DomainId id : filler_.in_leader_order(domains)) {
      const bool leader = has_leader_ && portions.empty();
      const std::int64_t room = leader ? pruned_[id].slices_beside_leader : pruned_[id].slices;
      const std::int64_t extra = std::clamp<std::int64_t>(room - threshold, 0, spare);
      portions.push_back({.domain = id, .amount = threshold + extra, .leader = leader});
      spare -= extra;
    }
    return spare == 0 ? std::optional(portions) : std::nullopt;
  }

  const DomainTree& tree_;
  const Slicing& slicing_;
  Capacities original_;
  std::vector<Capacity> pruned_;
  Filler filler_;
  bool has_leader_;
  Level preferred_;
  Level balanced_;
  std::int64_t slices_;
};

}  // namespace

std::optional<Portions> place_balanced(const DomainTree& tree, const CapacityIndex& index, Level preferred,
                                       std::int64_t slices) {
  if (preferred == index.shape().slicing.level() && preferred != tree.leaf_level()) return std::nullopt;
  return Balancer(tree, index, preferred, slices).place();
}

}  // namespace berth::engine
