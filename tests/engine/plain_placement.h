#pragma once

// Placement as the manual describes it, with no index: it counts every domain afresh for each question.

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

namespace berth::testing {

using Path = std::vector<std::string>;

struct PlainRequest {
  int pods = 1;
  int cpu = 1;
  int leader_cpu = 0;  ///< 0 without a leader.
  std::size_t start = 0;
  bool required = false;
  bool best_fit = true;
  std::map<std::size_t, int> layers;  ///< Sizes by level; never empty.
};

struct PlainResult {
  std::map<Path, int> workers;
  std::optional<Path> leader;

  bool operator==(const PlainResult&) const = default;
};

class PlainPlacer {
 public:
  /// `free_cpu` is by the path of each host.
  PlainPlacer(const std::map<Path, int>& free_cpu, const PlainRequest& request)
      : request_(request), slice_level_(request.layers.begin()->first), slice_size_(request.layers.begin()->second) {
    for (const auto& [path, cpu] : free_cpu) add(root_, path, cpu);
    for (Domain& top : root_.children) count(top);
  }

  std::optional<PlainResult> place() {
    const int slices = request_.pods / slice_size_;
    Takes chosen;
    if (!choose(slices, chosen)) return std::nullopt;
    while (chosen.front().domain->level() < slice_level_) {
      List pool;
      for (const Take& take : chosen) collect(*take.domain, take.domain->level() + 1, pool);
      chosen = share_out(sorted(pool, false), slices, 0, request_.leader_cpu > 0);
    }
    PlainResult result;
    for (const Take& take : chosen) descend(*take.domain, take.amount * slice_size_, take.leader, result);
    return result;
  }

 private:
  struct Figures {
    int pods = 0;
    int slices = 0;
  };

  struct Domain {
    Path path;
    int cpu = 0;
    std::vector<Domain> children;
    Figures alone;
    Figures led;
    bool holds_leader = false;

    [[nodiscard]] std::size_t level() const { return path.size() - 1; }
  };

  struct Take {
    const Domain* domain;
    int amount;
    bool leader;
  };

  using List = std::vector<const Domain*>;
  using Takes = std::vector<Take>;

  static void add(Domain& to, const Path& path, int cpu) {
    to.cpu = cpu;
    if (to.path == path) return;
    const Path next(path.begin(), path.begin() + std::ssize(to.path) + 1);
    if (to.children.empty() || to.children.back().path != next) to.children.push_back({next});
    add(to.children.back(), path, cpu);
  }

  [[nodiscard]] int grain(std::size_t level) const {
    const auto layer = request_.layers.lower_bound(level);
    return level <= slice_level_ || layer == request_.layers.end() ? 1 : layer->second;
  }

  void count(Domain& domain) const {
    if (domain.children.empty()) {
      domain.holds_leader = domain.cpu >= request_.leader_cpu;
      domain.alone.pods = domain.cpu / request_.cpu;
      domain.led.pods = (domain.cpu - (domain.holds_leader ? request_.leader_cpu : 0)) / request_.cpu;
    }
    const int unit = grain(domain.level() + 1);
    for (Domain& child : domain.children) {
      count(child);
      domain.alone = {domain.alone.pods + child.alone.pods / unit * unit, domain.alone.slices + child.alone.slices};
    }
    for (const Domain& child : domain.children) {
      if (!child.holds_leader) continue;
      domain.holds_leader = true;
      domain.led = {
          std::max(domain.led.pods, domain.alone.pods - (child.alone.pods / unit - child.led.pods / unit) * unit),
          std::max(domain.led.slices, domain.alone.slices - child.alone.slices + child.led.slices)};
    }
    if (domain.level() != slice_level_) return;
    domain.alone.slices = domain.alone.pods / slice_size_;
    domain.led.slices = domain.led.pods / slice_size_;
  }

  static void collect(const Domain& from, std::size_t level, List& into) {
    if (from.path.size() == level + 1) return into.push_back(&from);
    for (const Domain& child : from.children) collect(child, level, into);
  }

  [[nodiscard]] List sorted(List list, bool for_leader) const {
    std::ranges::sort(list, {}, [&](const Domain* domain) {
      const Figures& figures = for_leader ? domain->led : domain->alone;
      return std::tuple(for_leader && !domain->holds_leader, request_.best_fit ? -figures.slices : figures.slices,
                        figures.pods, domain->path);
    });
    return list;
  }

  /// In slices if `unit` is 0.
  static int room(const Figures& figures, int unit) { return unit == 0 ? figures.slices : figures.pods / unit; }

  static const Domain* anchor(const List& list, int need, int unit) {
    for (const Domain* candidate : list) {
      int total = 0;
      for (const Domain* domain : list) total += room(domain == candidate ? domain->led : domain->alone, unit);
      if (candidate->holds_leader && total >= need) return candidate;
    }
    return nullptr;
  }

  [[nodiscard]] Takes fill_around(const Domain* leader, List list, int need, int unit) const {
    Takes takes;
    if (leader) takes.push_back({leader, std::min(need, room(leader->led, unit)), true});
    std::erase(list, leader);
    for (need -= leader ? takes[0].amount : 0; need > 0; list.erase(list.begin())) {
      const Domain* taker = list.at(0);
      for (const Domain* other : list) {
        if (request_.best_fit && room(other->alone, unit) >= need &&
            room(other->alone, unit) < room(taker->alone, unit))
          taker = other;
      }
      need -= takes.emplace_back(Take{taker, std::min(need, room(taker->alone, unit)), false}).amount;
    }
    return takes;
  }

  [[nodiscard]] Takes share_out(const List& list, int need, int unit, bool with_leader) const {
    const Domain* leader = with_leader ? anchor(list, need, unit) : nullptr;
    for (const Domain* other : list) {
      if (leader && request_.best_fit && other->holds_leader && room(other->led, unit) >= need &&
          room(other->led, unit) < room(leader->led, unit)) {
        leader = other;
      }
    }
    return fill_around(leader, list, need, unit);
  }

  bool choose(int slices, Takes& chosen) const {
    const bool has_leader = request_.leader_cpu > 0;
    List level;
    for (std::size_t depth = request_.start;; --depth) {
      level.clear();
      collect(root_, depth, level);
      List enough = level;
      std::erase_if(enough, [&](const Domain* each) { return !each->holds_leader || each->led.slices < slices; });
      if (!enough.empty()) {
        chosen = {
            {std::ranges::min(
                 enough, {}, [](const Domain* each) { return std::tie(each->led.slices, each->led.pods, each->path); }),
             slices, has_leader}};
        return true;
      }
      if (request_.required) return false;
      if (!request_.best_fit || depth == 0) break;
    }
    const Domain* leader = anchor(sorted(level, true), slices, 0);
    if (leader) chosen = fill_around(has_leader ? leader : nullptr, sorted(level, false), slices, 0);
    return leader != nullptr;
  }

  void descend(const Domain& domain, int pods, bool leader, PlainResult& result) const {
    if (domain.children.empty()) {
      if (pods > 0) result.workers[domain.path] = pods;
      if (leader) result.leader = domain.path;
      return;
    }
    List children;
    collect(domain, domain.level() + 1, children);
    const int unit = grain(domain.level() + 1);
    for (const Take& take : share_out(sorted(children, false), pods / unit, unit, leader)) {
      descend(*take.domain, take.amount * unit, take.leader, result);
    }
  }

  PlainRequest request_;
  std::size_t slice_level_;
  int slice_size_;
  Domain root_;
};

}  // namespace berth::testing
