#pragma once

// Free resources, with a journal so that indexes can follow them.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "engine/model/resource_ids.h"

namespace berth::engine {

/// The free amount of each resource in each of some places: nodes, or the leaves of a tree. It may be negative.
/// Resources whose id is past `resources` are on no node.
class Room {
 public:
  using Place = std::uint32_t;

  /// Marks how far a reader has followed the changes.
  using Version = std::uint64_t;

  Room() = default;
  Room(std::size_t places, std::size_t resources) : places_(places), resources_(resources), free_(places * resources) {}

  [[nodiscard]] Amount free(Place place, ResourceId resource) const {
    return resource < resources_ ? saturate(free_[place * resources_ + resource]) : 0;
  }

  /// Whether a pod here keeps its domain to its replica.
  [[nodiscard]] bool is_marked(Place place) const {
    return ResourceIds::is_marked(free(place, ResourceIds::domain_marks));
  }

  /// How many such pods have room, once `beside` is taken out.
  [[nodiscard]] std::int64_t fit(Place place, const Request& pod, const Request* beside = nullptr) const {
    return fit(row(place), pod, beside);
  }

  /// By resource.
  using Row = std::span<const WideAmount>;
  [[nodiscard]] Row row(Place place) const { return Row(free_).subspan(place * resources_, resources_); }
  [[nodiscard]] static std::int64_t fit(Row row, const Request& pod, const Request* beside = nullptr);
  [[nodiscard]] std::size_t size() const { return places_; }

  /// The later places get other numbers, so every reader has to count afresh.
  void insert(Place place);
  void erase(Place place);

  /// Has the indexes look at the place again.
  void touch(Place place);
  void give(Place place, ResourceId resource, WideAmount amount);
  void take(Place place, const Request& pod, std::int64_t count);

  /// The present version. Every later change will show in changed_since() of it.
  [[nodiscard]] Version mark() const { return marked_ = version(); }

  /// The places changed, some of them repeatedly; nothing if that is too long ago to tell.
  [[nodiscard]] std::optional<std::span<const Place>> changed_since(Version version) const;

 private:
  void forget_journal();
  [[nodiscard]] Version version() const { return journal_start_ + journal_.size(); }

  std::size_t places_ = 0;
  std::size_t resources_ = 0;
  std::vector<WideAmount> free_;
  std::vector<Place> journal_;
  Version journal_start_ = 0;
  mutable Version marked_ = 0;
};

}  // namespace berth::engine
