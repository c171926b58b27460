#pragma once

// Lets pods that ask for different amounts share an index, where the difference decides nothing.

#include <map>

#include "engine/topology/room.h"

namespace berth::engine {

/// The different rows of a Room, of which most sites have few. It follows the room's journal when it is asked.
class RoomKinds {
 public:
  explicit RoomKinds(const Room& room) : room_(room) {}
  RoomKinds(const RoomKinds&) = delete;
  RoomKinds& operator=(const RoomKinds&) = delete;

  /// Whether every place has room for as many of the one as of the other.
  bool fit_alike(const Request& one, const Request& other);

 private:
  using Counts = std::map<std::vector<WideAmount>, std::size_t>;

  void catch_up();
  Counts::iterator count(Room::Place place);

  const Room& room_;
  std::optional<Room::Version> version_;
  Counts counts_;
  std::vector<Counts::iterator> kind_of_;  ///< By place.
};

/// A cache builds an index for each shape until it has this many. From then on it first looks for one to reuse.
inline constexpr std::size_t few_indexes = 8;

}  // namespace berth::engine
