#include "engine/queue/waiting_line.h"

#include <utility>

namespace berth::engine {

WaitingLine::Ordered& WaitingLine::fronts_of(const WorkloadSnapshot& workload) {
  return (memory_->blocked.contains(workload.class_id) ? parked_fronts_ : fronts_)[lane_of(workload)];
}

void WaitingLine::add(WorkloadSnapshot& workload) {
  if (workload.workload->uid == memory_->sticky) sticky_ = &workload;
  if (workload.has_claim()) return claimants_.push_back(&workload);

  SortedLine<Place>& peers = classes_[{workload.class_id, lane_of(workload)}];
  if (peers.insert(Place(workload)) > 0) return;
  Ordered& fronts = fronts_of(workload);
  if (peers.items().size() > 1) fronts.erase(peers.items()[1]);
  fronts.emplace(workload);
}

void WaitingLine::remove(WorkloadSnapshot& workload) {
  if (sticky_ == &workload) sticky_ = nullptr;
  if (std::erase(claimants_, &workload) > 0) return;

  const auto peers = classes_.find({workload.class_id, lane_of(workload)});
  if (peers == classes_.end() || !peers->second.erase(Place(workload))) return;
  const auto left = peers->second.items();
  Ordered& fronts = fronts_of(workload);
  if (auto front = fronts.extract(Place(workload)); front && !left.empty()) {
    front.value() = left.front();
    fronts.insert(std::move(front));
  }
  if (left.empty()) classes_.erase(peers);
}

bool WaitingLine::goes_before(const WorkloadSnapshot& a, const WorkloadSnapshot& b) const {
  if (by_usage_ && a.has_claim() != b.has_claim()) return a.has_claim();
  if (by_usage_ && a.local_usage() != b.local_usage()) return a.local_usage() < b.local_usage();
  if (&a == sticky_ || &b == sticky_) return &b != sticky_;
  return QueueOrder()(&a, &b);
}

bool WaitingLine::is_parked(const WorkloadSnapshot& workload) const {
  return workload.workload->status.turn.parking != Parking::None ||
         (!workload.has_claim() && memory_->blocked.contains(workload.class_id));
}

WorkloadSnapshot* WaitingLine::head() const {
  WorkloadSnapshot* first = sticky_ && !is_parked(*sticky_) ? sticky_ : nullptr;
  const auto consider = [&](WorkloadSnapshot* other) {
    if (!first || goes_before(*other, *first)) first = other;
  };
  for (const auto& [lane, fronts] : fronts_) {
    if (!fronts.empty()) consider(fronts.begin()->workload);
  }
  std::ranges::for_each(claimants_, consider);
  return first;
}

const WorkloadSnapshot* WaitingLine::first_parked(const std::function<bool(const WorkloadSnapshot&)>& test) const {
  const WorkloadSnapshot* first = nullptr;
  for (const auto& [lane, fronts] : parked_fronts_) {
    const auto found = std::ranges::find_if(fronts, [&](const Place& each) { return test(*each.workload); });
    if (found != fronts.end() && (!first || goes_before(*found->workload, *first))) first = found->workload;
  }
  return first;
}

std::int64_t WaitingLine::count_if(const std::function<bool(const WorkloadSnapshot*)>& test) const {
  std::int64_t count = std::ranges::count_if(claimants_, test);
  for (const auto& [key, peers] : classes_) count += std::ranges::count_if(peers.items(), test, &Place::workload);
  return count;
}

std::int64_t WaitingLine::count_before(const WorkloadSnapshot& workload) const {
  return count_if([&](const WorkloadSnapshot* other) { return other != &workload && goes_before(*other, workload); });
}

std::int64_t WaitingLine::size() const {
  return count_if([](const WorkloadSnapshot*) { return true; });
}

void WaitingLine::block(ClassId blocked) {
  if (!memory_->blocked.insert(blocked).second) return;
  for (auto next = classes_.lower_bound({blocked, nullptr}); next != classes_.end() && next->first.first == blocked;
       ++next) {
    const Lane lane = next->first.second;
    parked_fronts_[lane].insert(fronts_[lane].extract(next->second.items().front()));
  }
}

void WaitingLine::unblock_all() {
  memory_->blocked.clear();
  for (auto& [lane, parked] : parked_fronts_) {
    Ordered& fronts = fronts_[lane];
    if (fronts.size() < parked.size()) fronts.swap(parked);
    fronts.merge(parked);
  }
}

void WaitingLine::make_sticky(WorkloadSnapshot* workload) {
  sticky_ = workload;
  memory_->sticky = workload ? workload->workload->uid : "";
}

}  // namespace berth::engine
