#include "engine/topology/node_index.h"

#include <gtest/gtest.h>

#include "base/text.h"
#include "engine/topology/fleet.h"
#include "tests/support/chance.h"

namespace berth::engine {
namespace {

void check_against_a_recount(Fleet& fleet, const PodShape& shape) {
  const Room& room = fleet.node_room(Occupancy::AsItIs);
  NodeIndex::Tightest tightest;
  NodeIndex::Nearest nearest;
  for (NodeId node = 0; node < fleet.nodes().size(); ++node) {
    if (!fleet.nodes()[node].node->usable() || fleet.node_room(Occupancy::Emptied).fit(node, shape.request) == 0)
      continue;
    if (room.fit(node, shape.request) > 0) tightest.emplace(room.fit(node, shape.request), node);
    nearest.emplace(-nearness(room, node, shape.request), node);
  }
  ASSERT_EQ(fleet.node_index(shape).tightest(), tightest);
  ASSERT_EQ(fleet.node_index(shape).nearest(), nearest);
}

TEST(NodeIndex, EqualsARecountWhilePodsComeAndGoAndNodesAreCordoned) {
  testing::Chance chance(1);
  Objects objects;
  for (int i = 0; i < 6; ++i)
    objects.nodes[cat("n", i)] = {.allocatable = {{"cpu", 40 + 20 * (i % 2)}, {"pods", 999}}, .ready = true};
  ResourceIds resources;
  Fleet fleet(objects, resources);
  const auto pod_of = [&](int cpu) { return resources.pod_request({{"cpu", cpu}}); };
  for (int step = 0; step < 1000 && !HasFailure(); ++step) {
    const auto id = static_cast<NodeId>(chance.between(0, 5));
    fleet.node_room(Occupancy::AsItIs)
        .take(id, pod_of(20), fleet.node_room(Occupancy::AsItIs).fit(id, pod_of(20)) > 0 ? 1 : -2);
    if (chance.one_in(5)) {
      Node& node = objects.nodes.at(cat("n", id));
      node.unschedulable = !node.unschedulable;
      fleet.follow(id, node.allocatable, resources);
    }
    check_against_a_recount(fleet, {.request = pod_of(chance.between(10, 70))});
  }
}

}  // namespace
}  // namespace berth::engine
