#include "engine/topology/gang_plan.h"

namespace berth::engine {
namespace {

/// Places steps one after another, and gives their room back when it goes out of scope.
class Trial {
 public:
  Trial(Fleet& fleet, std::size_t pod_sets, Occupancy occupancy, bool balanced)
      : fleet_(fleet), occupancy_(occupancy), balanced_(balanced), placements_(pod_sets) {}
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;
  ~Trial() { fleet_.assign(held_, -1, occupancy_); }

  bool place(const GangPlan::Step& step) {
    auto placed = engine::place(step.gang, occupancy_, balanced_);
    if (!placed) return false;
    placements_[step.workers] = {.topology = step.gang.topology,
                                 .pod = step.gang.worker,
                                 .leaves = std::move(placed->workers),
                                 .own_level = placed->own_level};
    if (step.leader && placed->leader) {
      placements_[*step.leader] = {
          .topology = step.gang.topology, .pod = step.gang.leader, .leaves = {{.leaf = *placed->leader, .count = 1}}};
    }
    return true;
  }

  bool place_and_hold(const GangPlan::Step& step) {
    if (!place(step)) return false;
    NodeUsage all = usage_of(placements_);
    fleet_.assign(all.beyond(held_), 1, occupancy_);
    held_ = std::move(all);
    return true;
  }

  bool hold_all_but_last(const std::vector<GangPlan::Step>& steps) {
    return std::all_of(steps.begin(), steps.end() - 1, [this](const auto& step) { return place_and_hold(step); });
  }

  Placements take() { return std::move(placements_); }

 private:
  Fleet& fleet_;
  Occupancy occupancy_;
  bool balanced_;
  Placements placements_;
  NodeUsage held_;
};

bool shares_domain(FlavorTopology& topology, LeafId leaf, Level level) {
  const DomainTree& tree = topology.tree();
  return std::ranges::any_of(tree.leaves_under(path_prefix(tree.leaves()[leaf].path, level)).ids(),
                             [&](LeafId each) { return topology.room(Occupancy::AsItIs).is_marked(each); });
}

}  // namespace

NodeUsage usage_of(const Placements& placements) {
  std::vector<NodeUsage::Item> items;
  for (const Placement& placement : placements) placement.append_usage(items);
  return NodeUsage(std::move(items));
}

bool has_room(const Placements& placements, const NodeUsage& usage) {
  for (const auto& [topology, pod, leaves, own_level] : placements) {
    for (const LeafCount& each : leaves) {
      const Room& room = topology->room(Occupancy::AsItIs);
      if (own_level && shares_domain(*topology, each.leaf, *own_level)) return false;
      for (const auto& [resource, amount] : pod->request) {
        if (room.free(each.leaf, resource) < usage[{.slot = topology->slots()[each.leaf], .resource = resource}])
          return false;
      }
    }
  }
  return true;
}

void GangPlan::add(std::size_t pod_set, Gang gang) {
  const std::string& group = gang.request->group;
  const auto first = std::ranges::find_if(steps_, [&](const Step& step) {
    return !group.empty() && step.gang.request->group == group && step.gang.topology == gang.topology;
  });
  if (first == steps_.end()) {
    const auto place = std::ranges::upper_bound(steps_, gang.topology->name(), {},
                                                [](const Step& step) { return step.gang.topology->name(); });
    steps_.insert(place, {.gang = std::move(gang), .workers = pod_set});
    return;
  }
  if (gang.count > first->gang.count) {
    std::swap(first->gang, gang);
    std::swap(first->workers, pod_set);
  }
  first->gang.leader = std::move(gang.worker);
  first->leader = pod_set;
}

std::optional<Placements> GangPlan::place(Occupancy occupancy) const {
  if (empty()) return Placements();
  Trial trial(*fleet_, pod_sets_, occupancy, balanced_);
  if (!trial.hold_all_but_last(steps_) || !trial.place(steps_.back())) return std::nullopt;
  return trial.take();
}

bool GangPlan::fits(Occupancy occupancy) const {
  if (empty()) return true;
  Trial trial(*fleet_, pod_sets_, occupancy, balanced_);
  return trial.hold_all_but_last(steps_) && can_place(steps_.back().gang, occupancy);
}

void GangPlan::inspect_failure(Occupancy occupancy, const std::function<void(const Step&)>& inspect) const {
  if (empty()) return;
  Trial trial(*fleet_, pod_sets_, occupancy, balanced_);
  for (const Step& step : steps_) {
    if (!trial.place_and_hold(step)) return inspect(step);
  }
}

}  // namespace berth::engine
