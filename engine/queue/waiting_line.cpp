#include "engine/queue/waiting_line.h"

#include <utility>

namespace berth::engine {

void WaitingLine::add(WorkloadSnapshot& workload) {
  if (workload.workload->uid == memory_->sticky) sticky_ = &workload;
  if (workload.has_claim()) return claimants_.push_back(&workload);

  Ordered& peers = classes_[workload.class_id][lane_of(workload)];
  const auto place = peers.insert(peers.end(), &workload);
  if (place != peers.begin() || memory_->blocked.contains(workload.class_id)) return;
  Ordered& fronts = fronts_[lane_of(workload)];
  if (peers.size() > 1) fronts.erase(*std::next(place));
  fronts.insert(&workload);
}

void WaitingLine::remove(WorkloadSnapshot& workload) {
  if (sticky_ == &workload) sticky_ = nullptr;
  if (std::erase(claimants_, &workload) > 0) return;

  auto* lanes = lookup(classes_, workload.class_id);
  Ordered* peers = lanes ? lookup(*lanes, lane_of(workload)) : nullptr;
  if (!peers || peers->erase(&workload) == 0) return;
  Ordered& fronts = fronts_[lane_of(workload)];
  if (fronts.erase(&workload) > 0 && !peers->empty()) fronts.insert(*peers->begin());
  if (peers->empty()) lanes->erase(lane_of(workload));
  if (lanes->empty()) classes_.erase(workload.class_id);
}

bool WaitingLine::goes_before(const WorkloadSnapshot& a, const WorkloadSnapshot& b) const {
  if (by_usage_ && a.has_claim() != b.has_claim()) return a.has_claim();
  if (by_usage_ && a.local_usage() != b.local_usage()) return a.local_usage() < b.local_usage();
  if (&a == sticky_ || &b == sticky_) return &b != sticky_;
  return QueueOrder()(&a, &b);
}

bool WaitingLine::is_parked(const WorkloadSnapshot& workload) const {
  return workload.workload->status.parking != Parking::None ||
         (!workload.has_claim() && memory_->blocked.contains(workload.class_id));
}

WorkloadSnapshot* WaitingLine::head() const {
  WorkloadSnapshot* first = sticky_ && !is_parked(*sticky_) ? sticky_ : nullptr;
  const auto consider = [&](WorkloadSnapshot* other) {
    if (!first || goes_before(*other, *first)) first = other;
  };
  for (const auto& [lane, fronts] : fronts_) {
    if (!fronts.empty()) consider(*fronts.begin());
  }
  std::ranges::for_each(claimants_, consider);
  return first;
}

void WaitingLine::block(ClassId blocked) {
  memory_->blocked.insert(blocked);
  const auto* lanes = lookup(classes_, blocked);
  if (!lanes) return;
  for (const auto& [lane, peers] : *lanes) fronts_[lane].erase(*peers.begin());
}

void WaitingLine::unblock_all() {
  for (const ClassId blocked : std::exchange(memory_->blocked, {})) {
    const auto* lanes = lookup(classes_, blocked);
    if (!lanes) continue;
    for (const auto& [lane, peers] : *lanes) fronts_[lane].insert(*peers.begin());
  }
}

void WaitingLine::make_sticky(WorkloadSnapshot* workload) {
  sticky_ = workload;
  memory_->sticky = workload ? workload->workload->uid : "";
}

}  // namespace berth::engine
