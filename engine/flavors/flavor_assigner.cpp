#include "engine/flavors/flavor_assigner.h"

#include "base/digest.h"
#include "engine/flavors/flavor_scan.h"
#include "engine/flavors/open_nodes.h"
#include "engine/preemption/search.h"

namespace berth::engine {
namespace {

class FlavorAssigner {
 public:
  FlavorAssigner(const Attempt& attempt, std::span<const int> counts)
      : attempt_(attempt), queue_(attempt.queue), demand_(*attempt.workload.demand), closed_(attempt.closed_nodes()) {
    const bool counts_pods = queue_.covers(ResourceIds::pods);
    for (std::size_t i = 0; i < counts.size(); ++i) {
      Request& request = requests_.emplace_back();
      for (const auto& [resource, amount] : demand_.pod_sets[i].quota) request.add(resource, times(amount, counts[i]));
      if (counts_pods) request.add(ResourceIds::pods, counts[i]);
      result_.pod_sets.push_back({.count = counts[i]});
    }
  }

  Assignment run() {
    for (std::size_t unit = 0; unit < demand_.units.size(); ++unit) {
      if (!assign_unit(unit)) {
        result_.mode = Mode::NoFit;
        return std::move(result_);
      }
    }
    if (keeps_running_flavors()) fail(Obstacle::NoMatchingFlavor);
    // As in Kueue, a last pod set none of whose requests take quota ends the assignment without a placement.
    const bool unmetered = std::ranges::any_of(demand_.units.back(), [this](std::size_t i) {
      return !requests_[i].empty() && result_.pod_sets[i].grants.empty();
    });
    if (result_.mode != Mode::NoFit && !unmetered) check_topology();
    for (std::size_t i = 0; closed_ && result_.mode != Mode::NoFit && i < requests_.size(); ++i) {
      if (const auto lack =
              is_placed(i) && !unmetered ? std::nullopt : lack_of_open_nodes(attempt_, result_, i, *closed_))
        fail(*lack);
    }
    return std::move(result_);
  }

 private:
  using Members = std::vector<std::size_t>;

  struct Choice {
    std::size_t group;
    ScanResult scan;
  };

  [[nodiscard]] bool all_covered(const Request& request) const {
    return attempt_.snapshot.configuration().resources.ignore_undeclared ||
           std::ranges::all_of(request,
                               [this](const auto& item) { return item.amount == 0 || queue_.covers(item.key); });
  }

  /// Kueue keeps a unit's bookmark with its first pod set, under the resource that its hash table yields first.
  [[nodiscard]] bool honours_bookmark(const Members& members, const Request& total, const GroupSnapshot& group,
                                      const Offer& marked) const {
    const Request& first = requests_[members.front()];
    if (members.size() == 1) return true;
    if (first.empty()) return marked.topology != nullptr;
    const auto leading = std::ranges::min(group.resources, {}, [&](ResourceId resource) {
      return std::pair(!total.has(resource), Digest().bytes(attempt_.snapshot.resources().name(resource)).value());
    });
    return first.has(leading);
  }

  [[nodiscard]] std::size_t scan_start(std::size_t unit, std::size_t group, const Request& total) const {
    const auto& offers = queue_.groups[group].offers;
    for (const Bookmark& mark : attempt_.bookmarks) {
      if (mark.unit != unit || mark.group != group || mark.flavor + 1 >= offers.size()) continue;
      if (honours_bookmark(demand_.units[unit], total, queue_.groups[group], offers[mark.flavor]))
        return mark.flavor + 1;
    }
    return 0;
  }

  bool assign_unit(std::size_t unit) {
    const Members& members = demand_.units[unit];
    Request total = requests_[members.front()];
    if (members.size() > 1) total.add(requests_[members.back()]);
    if (!all_covered(total)) {
      result_.obstacle = Obstacle::ExceedsMaxQuota;
      return false;
    }

    std::vector<Choice> choices;
    for (std::size_t i = 0; i < queue_.groups.size(); ++i) {
      const GroupSnapshot& group = queue_.groups[i];
      if (std::ranges::none_of(group.resources, [&](ResourceId resource) { return total.has(resource); })) continue;
      ScanResult scan = scan_flavors(attempt_, {.pod_sets = members,
                                                .group = group,
                                                .amounts = total,
                                                .taken = result_.usage,
                                                .start = scan_start(unit, i, total)});
      if (!scan.flavor) {
        result_.obstacle = scan.obstacle;
        return false;
      }
      choices.push_back({.group = i, .scan = std::move(scan)});
    }
    for (const Choice& choice : choices) record(unit, total, choice);
    return result_.mode == Mode::Fit || !leaves_a_member_without_flavor(members, choices);
  }

  void record(std::size_t unit, const Request& total, const Choice& choice) {
    const GroupSnapshot& group = queue_.groups[choice.group];
    const std::size_t flavor = choice.scan.flavor.value();
    const Offer& offer = group.offers[flavor];
    if (choice.scan.stopped_early) result_.bookmarks.push_back({.unit = unit, .group = choice.group, .flavor = flavor});
    for (std::size_t i = 0; i < group.resources.size(); ++i) {
      const ResourceId resource = group.resources[i];
      if (!total.has(resource)) continue;
      const auto [grade, level] = choice.scan.ratings[i];
      result_.level = std::max(result_.level, level);
      result_.usage.add(offer.pairs[i], total[resource]);
      if (grade != Grade::Fit) result_.mode = std::min(result_.mode, Mode::Preempt);
      result_.lacks_victims = result_.lacks_victims || grade == Grade::NoVictims;
      for (const std::size_t member : demand_.units[unit]) {
        const Request& own = requests_[member];
        if (!own.has(resource) && !(own.empty() && offer.topology)) continue;
        result_.pod_sets[member].grants.push_back({.resource = resource,
                                                   .offer = &offer,
                                                   .pair = offer.pairs[i],
                                                   .amount = own[resource],
                                                   .is_short = grade != Grade::Fit});
      }
    }
  }

  [[nodiscard]] bool leaves_a_member_without_flavor(const Members& members, const std::vector<Choice>& choices) const {
    const auto is_short = [](const Choice& choice) {
      return std::ranges::any_of(choice.scan.ratings, [](Rating rating) { return rating.grade != Grade::Fit; });
    };
    return std::ranges::any_of(choices, is_short) &&
           std::ranges::any_of(members, [this](std::size_t i) { return result_.pod_sets[i].grants.empty(); });
  }

  /// An option that would end up on the very flavors that the workload runs on is not worth a restart.
  [[nodiscard]] bool keeps_running_flavors() const {
    const Workload& workload = *attempt_.workload.workload;
    const auto unchanged = [this](const PodSetGrants& chosen, const PodSetAssignment& running) {
      return std::ranges::all_of(chosen.grants, [&](const Grant& grant) {
        const auto* held = find_by(running.resources, &ResourceAssignment::resource,
                                   attempt_.snapshot.resources().name(grant.resource));
        return held && held->flavor == *grant.offer->name;
      });
    };
    return attempt_.option && workload.admitted() &&
           std::ranges::equal(result_.pod_sets, workload.status.admission->pod_sets, unchanged);
  }

  [[nodiscard]] bool is_placed(std::size_t pod_set) const {
    return result_.pod_sets[pod_set].count > 0 &&
           (queue_.all_flavors_have_topology || demand_.definition->pod_sets[pod_set].topology.is_explicit());
  }

  [[nodiscard]] FlavorTopology* only_topology(std::size_t pod_set) const {
    FlavorTopology* only = nullptr;
    for (const Grant& grant : result_.pod_sets[pod_set].grants) {
      if (grant.offer->topology && only && grant.offer->topology != only) return nullptr;
      if (grant.offer->topology) only = grant.offer->topology;
    }
    return only;
  }

  bool plan_gangs() {
    Snapshot& snapshot = attempt_.snapshot;
    result_.gangs = GangPlan(snapshot.fleet(), requests_.size(), snapshot.configuration().balanced_placement);
    for (std::size_t i = 0; i < requests_.size(); ++i) {
      if (!is_placed(i)) continue;
      const Checks& checks = attempt_.option ? attempt_.option->checks : attempt_.workload.workload->status.checks;
      Gang gang{.topology = only_topology(i),
                .request = &demand_.definition->pod_sets[i].topology,
                .worker = kept_off(attempt_.workload.pod_shape(i, checks), closed_),
                .count = result_.pod_sets[i].count};
      if (!gang.topology || !gang.worker) return false;
      result_.gangs.add(i, std::move(gang));
    }
    return true;
  }

  void check_topology() {
    if (!plan_gangs()) return fail(Obstacle::NoMatchingFlavor);
    if (result_.mode == Mode::Fit) {
      if (auto placements = result_.gangs.place(Occupancy::AsItIs)) {
        result_.placements = std::move(*placements);
        return;
      }
      result_.mode = Mode::Preempt;
      result_.obstacle = Obstacle::NodesInUse;
    }
    if (!result_.gangs.fits(Occupancy::Emptied)) return fail(Obstacle::NodesTooSmall);
    // Any holder on these flavors may be in the way on the nodes, however much quota is free.
    for (std::size_t i = 0; i < requests_.size(); ++i) {
      for (Grant& grant : result_.pod_sets[i].grants) grant.is_short = grant.is_short || is_placed(i);
    }
  }

  void fail(Obstacle obstacle) {
    result_.mode = Mode::NoFit;
    result_.obstacle = obstacle;
  }

  const Attempt& attempt_;
  const ClusterQueueSnapshot& queue_;
  const Demand& demand_;
  const ClosedNodes* closed_;
  std::vector<Request> requests_;
  Assignment result_;
};

}  // namespace

Victims Attempt::find_victims(const Usage& usage, std::vector<PairId> contested, const GangPlan* gangs) const {
  if (!may_preempt) return {};
  Usage need;
  for (const auto& [pair, amount] : usage) {
    if (amount > 0) need.add(pair, amount);
  }
  const PreemptionProblem problem{.preemptor = workload,
                                  .queue = queue,
                                  .need = std::move(need),
                                  .contested = std::move(contested),
                                  .gangs = gangs,
                                  .earlier_victims_gone = earlier_victims_gone,
                                  .now = preempts_at.value_or(snapshot.policy().now())};
  return engine::find_victims(problem, snapshot.fleet(), snapshot.configuration());
}

Assignment assign_flavors(const Attempt& attempt, std::span<const int> counts) {
  return FlavorAssigner(attempt, counts).run();
}

}  // namespace berth::engine
