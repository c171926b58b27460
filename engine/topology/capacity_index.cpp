#include "engine/topology/capacity_index.h"

namespace berth::engine {
namespace {

bool same(const PodShapePtr& a, const PodShapePtr& b) { return a == b || (a && b && *a == *b); }

void remove_repeats(std::vector<DomainId>& domains) {
  std::ranges::sort(domains);
  domains.erase(std::unique(domains.begin(), domains.end()), domains.end());
}

}  // namespace

bool GangShape::operator==(const GangShape& other) const {
  return slicing == other.slicing && same(worker, other.worker) && same(leader, other.leader) &&
         leaves.first == other.leaves.first && leaves.last == other.leaves.last;
}

bool GangShape::differs_only_in_request(const GangShape& other) const {
  return !leader && !other.leader && slicing == other.slicing && leaves.first == other.leaves.first &&
         leaves.last == other.leaves.last && worker->may_use_the_same_nodes(*other.worker);
}

CapacityIndex::CapacityIndex(const DomainTree& tree, const Room& room, GangShape shape, Eligibility eligibility)
    : tree_(&tree), room_(&room), shape_(std::move(shape)), eligibility_(std::move(eligibility)) {
  count_all();
}

void CapacityIndex::set_eligible(LeafId leaf, bool for_worker, bool for_leader) {
  eligibility_.worker[leaf] = for_worker;
  if (shape_.leader) eligibility_.leader[leaf] = for_leader;
}

Capacity CapacityIndex::count_leaf(LeafId leaf) const {
  if (!eligibility_.worker[leaf]) return {.holds_leader = !shape_.leader};
  const PodShape& worker = *shape_.worker;
  const auto& nodes = tree_->leaves()[leaf].nodes;
  const std::int64_t most = worker.closed ? worker.closed->room_among(nodes, worker.request, worker.at_most(unlimited))
                            : worker.spread ? std::ssize(nodes)
                                            : unlimited;
  const std::int64_t pods = std::min(most, room_->fit(leaf, worker.request));
  if (!shape_.leader) return {.pods = pods, .pods_beside_leader = pods, .holds_leader = true};
  const Request& leader = shape_.leader->request;
  const bool holds_leader = eligibility_.leader[leaf] && room_->fit(leaf, leader) > 0 &&
                            (!worker.closed || worker.closed->room_among(nodes, leader, 1) > 0);
  return {.pods = pods,
          .pods_beside_leader = holds_leader ? std::min(most, room_->fit(leaf, worker.request, &leader)) : pods,
          .holds_leader = holds_leader};
}

Capacity CapacityIndex::count(DomainId domain, Level level) const {
  if (level == tree_->leaf_level()) {
    const LeafId leaf = tree_->leaf_of(domain);
    Capacity capacity = count_leaf(leaf);
    capacity.is_marked = shape_.slicing.own_domains() && room_->is_marked(leaf);
    return shape_.slicing.with_slices(capacity, level);
  }
  const IdRange children = tree_->children(domain);
  return shape_.slicing.of_parent(capacities().subspan(children.first, children.size()), level);
}

void CapacityIndex::count_all() {
  version_ = room_->mark();
  capacities_.assign(tree_->size(), {});
  rankings_.assign(tree_->leaf_level() + 1, std::nullopt);
  top_slices_ = 0;
  answers_.clear();
  for (Level level = tree_->leaf_level() + 1; level-- > 0;) {
    const IdRange domains = tree_->domains(level);
    for (DomainId domain = domains.first; domain < domains.last; ++domain) refresh(domain, level);
  }
}

void CapacityIndex::catch_up() {
  const auto journal = room_->changed_since(version_);
  if (!journal) return count_all();
  version_ = room_->mark();

  std::vector<DomainId> changed;
  for (const LeafId leaf : *journal) {
    if (refresh(tree_->domain_of(leaf), tree_->leaf_level())) changed.push_back(tree_->domain_of(leaf));
  }
  for (Level level = tree_->leaf_level(); level-- > 0;) {
    for (DomainId& domain : changed) domain = tree_->parent(domain);
    remove_repeats(changed);
    std::erase_if(changed, [&](DomainId domain) { return !refresh(domain, level); });
  }
}

std::optional<CapacityIndex::Ranked> CapacityIndex::ranked(DomainId domain) const {
  const Capacity& capacity = capacities_[domain];
  if (!capacity.holds_leader || capacity.slices_beside_leader == 0) return std::nullopt;
  return Ranked{.slices = capacity.slices_beside_leader, .pods = capacity.pods_beside_leader, .domain = domain};
}

bool CapacityIndex::refresh(DomainId domain, Level level) {
  const Capacity now = count(domain, level);
  if (now == capacities_[domain]) return false;
  answers_.clear();
  if (level == 0) top_slices_ += now.slices - capacities_[domain].slices;

  std::optional<Ranking>& ranking = rankings_[level];
  if (const auto before = ranked(domain); before && ranking) ranking->erase(*before);
  capacities_[domain] = now;
  if (const auto after = ranked(domain); after && ranking) ranking->insert(*after);
  return true;
}

std::int64_t CapacityIndex::total_slices() const {
  if (!shape_.leader) return top_slices_;
  std::int64_t best = 0;
  for (const Capacity& top : capacities().first(tree_->domains(0).size())) {
    if (top.holds_leader) best = std::max(best, top_slices_ - top.slices + top.slices_beside_leader);
  }
  return best;
}

const CapacityIndex::Ranking& CapacityIndex::ranking(Level level) {
  std::optional<Ranking>& kept = rankings_[level];
  if (kept) return *kept;
  Ranking& ranking = kept.emplace();
  const IdRange domains = tree_->domains(level);
  for (DomainId domain = domains.first; domain < domains.last; ++domain) {
    if (const auto entry = ranked(domain)) ranking.insert(ranking.end(), *entry);
  }
  return ranking;
}

std::optional<DomainId> CapacityIndex::tightest(Level level, std::int64_t slices) {
  const Ranking& domains = ranking(level);
  const auto found = domains.lower_bound({.slices = slices});
  return found == domains.end() ? std::nullopt : std::optional(found->domain);
}

const Portions* CapacityIndex::answer_to(const Question& question) const {
  const auto found = std::ranges::find(answers_, question, &std::pair<Question, Portions>::first);
  return found == answers_.end() ? nullptr : &found->second;
}

const Portions& CapacityIndex::keep_answer(const Question& question, Portions portions) {
  constexpr std::size_t most_kept = 8;
  if (answers_.size() == most_kept) answers_.erase(answers_.begin());
  return answers_.emplace_back(question, std::move(portions)).second;
}

}  // namespace berth::engine
