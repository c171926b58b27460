#include "engine/topology/room_kinds.h"

#include <utility>

namespace berth::engine {

RoomKinds::Counts::iterator RoomKinds::count(Room::Place place) {
  const Room::Row row = room_.row(place);
  const auto kind = counts_.try_emplace({row.begin(), row.end()}).first;
  ++kind->second;
  return kind;
}

void RoomKinds::catch_up() {
  const auto journal = version_ ? room_.changed_since(*version_) : std::nullopt;
  version_ = room_.mark();
  if (!journal) {
    counts_.clear();
    kind_of_.clear();
    for (Room::Place place = 0; place < room_.size(); ++place) kind_of_.push_back(count(place));
    return;
  }
  for (const Room::Place place : *journal) {
    if (std::ranges::equal(kind_of_[place]->first, room_.row(place))) continue;
    const auto former = std::exchange(kind_of_[place], count(place));
    if (--former->second == 0) counts_.erase(former);
  }
}

bool RoomKinds::fit_alike(const Request& one, const Request& other) {
  catch_up();
  return std::ranges::all_of(
      counts_, [&](const auto& kind) { return Room::fit(kind.first, one) == Room::fit(kind.first, other); });
}

}  // namespace berth::engine
