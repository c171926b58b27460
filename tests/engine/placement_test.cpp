#include <gtest/gtest.h>

#include "engine/topology/gang_plan.h"
#include "tests/engine/plain_placement.h"
#include "tests/support/chance.h"

namespace berth::engine {
namespace {

using berth::testing::Chance;
using berth::testing::Path;
using berth::testing::PlainRequest;
using berth::testing::PlainResult;

/// A random tree of up to eight levels, on which random gangs come and go.
class RandomCluster {
 public:
  explicit RandomCluster(std::uint64_t seed) : chance_(seed) {
    Topology& topology = objects_.topologies["tree"];
    for (int level = chance_.between(1, 8); level > 1; --level) topology.levels.push_back(cat("level-", level));
    topology.levels.emplace_back(hostname_label);
    objects_.flavors["tree"].topology = "tree";
    grow({});
    fleet_.emplace(objects_, resources_);
  }

  /// Returns whether it was placed.
  bool try_a_gang(bool balanced) {
    TopologyRequest request;
    const PlainRequest plain = random_request(request);
    GangPlan plan(*fleet_, 2, balanced);
    plan.add(0, {fleet_->topology("tree"), &request, shape(plain.cpu), nullptr, plain.pods});
    if (plain.leader_cpu > 0) plan.add(1, {fleet_->topology("tree"), &request, shape(plain.leader_cpu), nullptr, 1});

    const auto expected = berth::testing::PlainPlacer(free_, plain).place();
    const auto placements = plan.place(Occupancy::AsItIs);
    EXPECT_EQ(placements.has_value(), expected.has_value());
    EXPECT_EQ(plan.fits(Occupancy::AsItIs), expected.has_value());
    if (!placements) return false;

    const PlainResult result = as_plain(*placements);
    EXPECT_TRUE(balanced || result == expected);
    check_rules(plain, result);
    hold({usage_of(*placements), plain, result}, 1);
    return true;
  }

  void maybe_end_a_gang() {
    if (held_.empty() || !chance_.one_in(3)) return;
    const auto ending = held_.begin() + static_cast<std::ptrdiff_t>(chance_.below(held_.size()));
    const Held gang = *ending;
    held_.erase(ending);
    hold(gang, -1);
  }

  Fleet& fleet() { return *fleet_; }
  PodShapePtr shape(int cpu) { return std::make_shared<PodShape>(PodShape{resources_.pod_request({{"cpu", cpu}})}); }

 private:
  struct Held {
    NodeUsage usage;
    PlainRequest request;
    PlainResult result;
  };

  [[nodiscard]] const std::vector<std::string>& levels() const { return objects_.topologies.at("tree").levels; }

  void grow(const Path& path) {
    if (path.size() == levels().size()) {
      Node& node = objects_.nodes[path.back()] = {
          .allocatable = {{"cpu", free_[path] = chance_.between(0, 16)}, {"pods", 99}}, .ready = true};
      for (std::size_t i = 0; i < path.size(); ++i) node.labels[levels()[i]] = path[i];
      return;
    }
    // Names that repeat under other parents, and that sort differently as paths and as joined text.
    const std::array<std::string, 4> names{"a", "a-1", "a.b", "a0"};
    for (std::size_t i = chance_.below(levels().size() > 4 ? 2 : 4) + 1; i-- > 0;) {
      Path child = path;
      child.push_back(child.size() + 1 == levels().size() ? cat("h", free_.size()) : names.at(i));
      grow(child);
    }
  }

  PlainRequest random_request(TopologyRequest& request) {
    PlainRequest plain{.cpu = chance_.between(1, 3), .start = chance_.below(levels().size())};
    const int kind = chance_.between(0, 2);
    plain.required = kind == 0;
    plain.best_fit = kind != 2;
    int size = 1;
    for (std::size_t level = levels().size(); level-- > (plain.best_fit ? plain.start : 0);) {
      if (chance_.one_in(3)) plain.layers[level] = size *= chance_.between(1, 2);
    }
    for (const auto& [level, pods] : plain.layers) request.layers.push_back({levels()[level], pods});
    plain.pods = size * chance_.between(1, 6);
    if (plain.best_fit) {
      (plain.required ? request.required : request.preferred) = levels()[plain.start];
      if (chance_.one_in(3)) plain.leader_cpu = chance_.between(1, 5);
      request.group = "group";
    } else {
      plain.start = plain.layers.empty() ? levels().size() - 1 : 0;
    }
    if (plain.layers.empty()) plain.layers[levels().size() - 1] = 1;
    return plain;
  }

  static PlainResult as_plain(const Placements& placements) {
    PlainResult result;
    for (const auto& [path, count] : placements[0].to_assignment().domains) result.workers[split(path, '/')] = count;
    if (placements[1].topology) result.leader = split(placements[1].to_assignment().domains.at(0).path, '/');
    return result;
  }

  static void check_rules(const PlainRequest& request, const PlainResult& result) {
    const auto by_domain = [&](std::size_t level) {
      std::map<Path, int> pods;
      for (const auto& [path, count] : result.workers)
        pods[{path.begin(), path.begin() + static_cast<int>(level) + 1}] += count;
      if (result.leader) pods[{result.leader->begin(), result.leader->begin() + static_cast<int>(level) + 1}] += 0;
      return pods;
    };
    int total = 0;
    for (const auto& [path, count] : result.workers) total += count;
    EXPECT_EQ(total, request.pods);
    EXPECT_EQ(result.leader.has_value(), request.leader_cpu > 0);
    EXPECT_TRUE(!request.required || by_domain(request.start).size() == 1);
    for (const auto& [level, size] : request.layers) {
      for (const auto& [path, count] : by_domain(level)) EXPECT_EQ(count % size, 0);
    }
  }

  void hold(const Held& gang, int sign) {
    fleet_->assign(gang.usage, sign);
    if (gang.result.leader) free_.at(*gang.result.leader) -= sign * gang.request.leader_cpu;
    for (const auto& [path, count] : gang.result.workers) free_.at(path) -= sign * count * gang.request.cpu;
    for (const auto& [path, cpu] : free_) EXPECT_GE(cpu, 0) << "overbooked";
    if (sign > 0) held_.push_back(gang);
  }

  Chance chance_;
  Objects objects_;
  ResourceIds resources_;
  std::optional<Fleet> fleet_;
  std::map<Path, int> free_;
  std::vector<Held> held_;
};

void run_random_clusters(bool balanced) {
  int placed = 0;
  for (std::uint64_t seed = 1; seed <= 100 && !::testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(cat("seed ", seed));
    RandomCluster cluster(seed);
    for (int step = 0; step < 40; ++step) {
      placed += cluster.try_a_gang(balanced) ? 1 : 0;
      cluster.maybe_end_a_gang();
    }
  }
  EXPECT_GT(placed, 1000) << "too few gangs fitted for this to prove much";
}

TEST(Placement, EqualsAPlainRecountAndKeepsEveryRule) { run_random_clusters(false); }

TEST(Placement, KeepsEveryRuleWhenBalanced) { run_random_clusters(true); }

TEST(Placement, KeepsABoundedNumberOfIndexes) {
  RandomCluster cluster(1);
  FlavorTopology* topology = cluster.fleet().topology("tree");
  const TopologyRequest anywhere;
  for (int i = 1; i < 1000; ++i) {
    PodShape pod = *cluster.shape(1);
    pod.filter.selector["pool"] = cat(i);
    can_place({topology, &anywhere, std::make_shared<PodShape>(pod), nullptr, 1}, Occupancy::AsItIs);
  }
  EXPECT_EQ(topology->index_count(), index_limit(topology->tree().size()));
}

TEST(Placement, PodsOfWhichEveryNodeHoldsAsManyShareAnIndex) {
  RandomCluster cluster(1);
  FlavorTopology* topology = cluster.fleet().topology("tree");
  const TopologyRequest anywhere;
  for (int cpu = 1000; cpu < 2000; ++cpu)
    EXPECT_FALSE(can_place({topology, &anywhere, cluster.shape(cpu), nullptr, 1}, Occupancy::AsItIs));
  EXPECT_EQ(topology->index_count(), few_indexes);
  EXPECT_TRUE(can_place({topology, &anywhere, cluster.shape(1), nullptr, 1}, Occupancy::AsItIs));
}

}  // namespace
}  // namespace berth::engine
