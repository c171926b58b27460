#include "engine/topology/room.h"

namespace berth::engine {

std::int64_t Room::fit(Row row, const Request& pod, const Request* beside) {
  // More than any pod set has, and small enough to be summed over any number of places.
  std::int64_t count = std::numeric_limits<std::int32_t>::max();
  for (const auto& [resource, amount] : pod) {
    const Amount free = resource < row.size() ? saturate(row[resource]) : 0;
    const Amount left = saturate(WideAmount{free} - (beside ? (*beside)[resource] : 0));
    if (left < amount) return 0;
    count = std::min(count, left / amount);
  }
  return count;
}

void Room::give(Place place, ResourceId resource, WideAmount amount) {
  if (resource >= resources_) return;
  free_[place * resources_ + resource] += amount;
  touch(place);
}

void Room::insert(Place place) {
  free_.insert(free_.begin() + static_cast<std::ptrdiff_t>(place * resources_), resources_, 0);
  ++places_;
  forget_journal();
}

void Room::erase(Place place) {
  const auto first = free_.begin() + static_cast<std::ptrdiff_t>(place * resources_);
  free_.erase(first, first + static_cast<std::ptrdiff_t>(resources_));
  --places_;
  forget_journal();
}

void Room::forget_journal() {
  marked_ = journal_start_ = version() + 1;
  journal_.clear();
}

void Room::touch(Place place) {
  if (version() > marked_ && journal_.back() == place) return;
  // A reader this far behind is quicker to count afresh.
  if (journal_.size() >= 4 * places_ + 16) {
    const auto dropped = journal_.size() / 2;
    journal_.erase(journal_.begin(), journal_.begin() + static_cast<std::ptrdiff_t>(dropped));
    journal_start_ += dropped;
  }
  journal_.push_back(place);
}

void Room::take(Place place, const Request& pod, std::int64_t count) {
  for (const auto& [resource, amount] : pod) give(place, resource, -WideAmount{amount} * count);
}

std::optional<std::span<const Room::Place>> Room::changed_since(Version version) const {
  if (version < journal_start_) return std::nullopt;
  return std::span(journal_).subspan(version - journal_start_);
}

}  // namespace berth::engine
