#include "engine/queue/waiting_line.h"

#include <utility>

namespace berth::engine {

WaitingLine::Ordered& WaitingLine::fronts_of(const WorkloadSnapshot& workload) {
  return (memory_->blocked.contains(workload.class_id) ? parked_fronts_ : fronts_)[lane_of(workload)];
}

void WaitingLine::add(WorkloadSnapshot& workload) {
  if (workload.workload->uid == memory_->sticky) sticky_ = &workload;
  if (workload.has_claim()) return claimants_.push_back(&workload);
  if (!workload.user) return enter_class(workload);
  change_strand(workload, [&](Strand& strand) { strand.members.insert(Place(workload, 0)); });
}

void WaitingLine::enter_class(WorkloadSnapshot& workload) {
  SortedLine<Place>& peers = classes_[{workload.class_id, lane_of(workload)}];
  if (peers.insert(Place(workload)) > 0) return;
  Ordered& fronts = fronts_of(workload);
  if (peers.items().size() > 1) fronts.erase(peers.items()[1]);
  fronts.emplace(workload);
}

void WaitingLine::remove(WorkloadSnapshot& workload) {
  if (sticky_ == &workload) sticky_ = nullptr;
  if (std::erase(claimants_, &workload) > 0) return;
  if (!workload.user) return leave_class(workload);
  change_strand(workload, [&](Strand& strand) { strand.members.erase(Place(workload, 0)); });
}

void WaitingLine::leave_class(WorkloadSnapshot& workload) {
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

void WaitingLine::change_strand(const WorkloadSnapshot& of, const std::function<void(Strand&)>& change) {
  const auto place = strands_.try_emplace(strand_of(of)).first;
  Strand& strand = place->second;
  WorkloadSnapshot* before = strand.in_class();
  change(strand);
  if (WorkloadSnapshot* after = strand.in_class(); after != before) {
    if (before) leave_class(*before);
    if (after) enter_class(*after);
  }
  if (strand.passed_over == 0 && strand.members.items().empty()) strands_.erase(place);
}

void WaitingLine::withhold(const WorkloadSnapshot& passed_over, int sign) {
  change_strand(passed_over, [sign](Strand& strand) { strand.passed_over += sign; });
}

void WaitingLine::rescore(UserSnapshot& user, double score) {
  if (score == user.score) return;
  std::vector<WorkloadSnapshot*> in_classes;
  for (auto next = strands_.lower_bound({&user, ClassId{}, nullptr});
       next != strands_.end() && std::get<0>(next->first) == &user; ++next) {
    if (WorkloadSnapshot* first = next->second.in_class()) leave_class(*in_classes.emplace_back(first));
  }
  user.score = score;
  for (WorkloadSnapshot* first : in_classes) enter_class(*first);
}

bool WaitingLine::goes_before(const WorkloadSnapshot& a, const WorkloadSnapshot& b) const {
  if (by_usage_ && a.has_claim() != b.has_claim()) return a.has_claim();
  if (by_usage_ && a.local_usage() != b.local_usage()) return a.local_usage() < b.local_usage();
  const bool are_peers = a.priority == b.priority;
  if ((&a == sticky_ || &b == sticky_) && (are_peers || !sticky_has_promise_)) return &b != sticky_;
  if (by_user_ && are_peers && a.has_claim() != b.has_claim()) return a.has_claim();
  if (by_user_ && are_peers && a.user_score() != b.user_score()) return a.user_score() < b.user_score();
  return QueueOrder()(&a, &b);
}

bool WaitingLine::is_set_aside(const WorkloadSnapshot& workload) const {
  if (workload.workload->status.turn.parking != Parking::None) return true;
  const Strand* strand = workload.user && !workload.has_claim() ? lookup(strands_, strand_of(workload)) : nullptr;
  return strand && strand->passed_over > 0;
}

bool WaitingLine::is_parked(const WorkloadSnapshot& workload) const {
  return is_set_aside(workload) || (!workload.has_claim() && memory_->blocked.contains(workload.class_id));
}

WorkloadSnapshot* WaitingLine::earlier(WorkloadSnapshot* a, WorkloadSnapshot* b) const {
  return !a || (b && goes_before(*b, *a)) ? b : a;
}

WorkloadSnapshot* WaitingLine::head() const {
  WorkloadSnapshot* first = sticky_ && !is_parked(*sticky_) ? sticky_ : nullptr;
  for (const auto& [lane, fronts] : fronts_) {
    if (!fronts.empty()) first = earlier(first, fronts.begin()->workload);
  }
  for (WorkloadSnapshot* claimant : claimants_) first = earlier(first, claimant);
  return first;
}

WorkloadSnapshot* WaitingLine::first_among(const std::map<Lane, Ordered>& fronts, const Test& test) const {
  WorkloadSnapshot* first = nullptr;
  for (const auto& [lane, ordered] : fronts) {
    const auto found = std::ranges::find_if(ordered, [&](const Place& each) { return test(*each.workload); });
    if (found != ordered.end()) first = earlier(first, found->workload);
  }
  return first;
}

WorkloadSnapshot* WaitingLine::first_parked(const Test& test) const {
  const bool sticky_counts = sticky_ && is_parked(*sticky_) && !is_set_aside(*sticky_) && test(*sticky_);
  return earlier(sticky_counts ? sticky_ : nullptr, first_among(parked_fronts_, test));
}

WorkloadSnapshot* WaitingLine::first_of_all(const Test& test) const {
  WorkloadSnapshot* first = earlier(first_parked(test), first_among(fronts_, test));
  if (sticky_ && !is_set_aside(*sticky_) && test(*sticky_)) first = earlier(first, sticky_);
  for (WorkloadSnapshot* claimant : claimants_) {
    if (test(*claimant)) first = earlier(first, claimant);
  }
  return first;
}

std::int64_t WaitingLine::count_if(const std::function<bool(const WorkloadSnapshot*)>& test) const {
  std::int64_t count = std::ranges::count_if(claimants_, test);
  for (const auto& [key, peers] : classes_) count += std::ranges::count_if(peers.items(), test, &Place::workload);
  for (const auto& [key, strand] : strands_) {
    if (strand.in_class()) count += std::ranges::count_if(strand.members.items().subspan(1), test, &Place::workload);
  }
  return count;
}

std::int64_t WaitingLine::count_before(const WorkloadSnapshot& workload) const {
  return count_if([&](const WorkloadSnapshot* other) { return other != &workload && goes_before(*other, workload); });
}

std::int64_t WaitingLine::size() const {
  return count_if([](const WorkloadSnapshot*) { return true; });
}

std::vector<ClassId> WaitingLine::classes_like(ClassId one) const {
  const std::uint64_t first = static_cast<std::uint64_t>(one) & ~time_limit_bits;
  std::vector<ClassId> found;
  for (auto next = classes_.lower_bound({ClassId{first}, nullptr});
       next != classes_.end() && next->first.first <= ClassId{first | time_limit_bits}; ++next)
    found.push_back(next->first.first);
  return found;
}

void WaitingLine::block(ClassId blocked, bool lacks_quota) {
  memory_->needs_quota = lacks_quota && (memory_->needs_quota || memory_->blocked.empty());
  if (!memory_->blocked.insert(blocked)) return;
  for (auto next = classes_.lower_bound({blocked, nullptr}); next != classes_.end() && next->first.first == blocked;
       ++next) {
    const Lane lane = next->first.second;
    parked_fronts_[lane].insert(fronts_[lane].extract(next->second.items().front()));
  }
}

void WaitingLine::unblock_all() {
  memory_->blocked.clear();
  memory_->needs_quota = false;
  memory_->wake_at.reset();
  memory_->promises.reset();
  for (auto& [lane, parked] : parked_fronts_) {
    Ordered& fronts = fronts_[lane];
    if (fronts.size() < parked.size()) fronts.swap(parked);
    fronts.merge(parked);
  }
}

void WaitingLine::restore(QueueMemory memory, WorkloadSnapshot* sticky) {
  unblock_all();
  for (const ClassId blocked : memory.blocked) block(blocked, false);
  *memory_ = std::move(memory);
  sticky_ = sticky;
}

void WaitingLine::expect(std::optional<Time> time, std::optional<std::uint64_t> promises) {
  keep_earliest(memory_->wake_at, time);
  if (promises) memory_->promises = promises;
}

void WaitingLine::make_sticky(WorkloadSnapshot* workload) {
  sticky_ = workload;
  memory_->sticky = workload ? workload->workload->uid : "";
}

}  // namespace berth::engine
