#pragma once

// A workload's state is a set of conditions, as in Kueue, so that an import loses nothing.

#include <algorithm>
#include <string>
#include <vector>

#include "base/enum_names.h"
#include "base/time.h"

namespace berth::engine {

namespace condition {
inline constexpr std::string_view quota_reserved = "QuotaReserved";
inline constexpr std::string_view admitted = "Admitted";
inline constexpr std::string_view pods_bound = "PodsBound";
inline constexpr std::string_view pods_ready = "PodsReady";
inline constexpr std::string_view evicted = "Evicted";
inline constexpr std::string_view preempted = "Preempted";
inline constexpr std::string_view requeued = "Requeued";
inline constexpr std::string_view finished = "Finished";
inline constexpr std::string_view waiting_for_replacement_pods = "WaitingForReplacementPods";
}  // namespace condition

enum class Truth : std::uint8_t { False, True, Unknown };
constexpr auto names_of(Truth) { return named("False", "True", "Unknown"); }

struct Condition {
  std::string type;
  Truth status = Truth::Unknown;
  std::string reason;
  std::string message;
  Time since;
};

/// In order of type, so that equal sets read the same.
class Conditions {
 public:
  [[nodiscard]] const std::vector<Condition>& all() const { return items_; }
  /// A plain loop, since a cycle asks this very often, and find_by() costs more for so few.
  [[nodiscard]] const Condition* find(std::string_view type) const {
    for (const Condition& each : items_)
      if (each.type == type) return &each;
    return nullptr;
  }
  [[nodiscard]] const Condition* if_true(std::string_view type) const { return with(type, Truth::True); }
  [[nodiscard]] const Condition* if_false(std::string_view type) const { return with(type, Truth::False); }

  /// `since` moves only when the status does.
  void set(Condition condition) {
    const auto place = std::ranges::lower_bound(items_, condition.type, {}, &Condition::type);
    if (place == items_.end() || place->type != condition.type) {
      items_.insert(place, std::move(condition));
      return;
    }
    if (place->status == condition.status) condition.since = place->since;
    *place = std::move(condition);
  }

  void set_true(std::string_view type, std::string_view reason, Time now, std::string message = "") {
    set({.type = std::string(type),
         .status = Truth::True,
         .reason = std::string(reason),
         .message = std::move(message),
         .since = now});
  }

  void set_false(std::string_view type, std::string_view reason, Time now, std::string message = "") {
    set({.type = std::string(type),
         .status = Truth::False,
         .reason = std::string(reason),
         .message = std::move(message),
         .since = now});
  }

  void erase(std::string_view type) {
    std::erase_if(items_, [type](const Condition& each) { return each.type == type; });
  }

  /// Turns a condition false if it is true, and leaves it alone otherwise.
  void withdraw(std::string_view type, std::string_view reason, Time now) {
    if (if_true(type)) set_false(type, reason, now);
  }

 private:
  [[nodiscard]] const Condition* with(std::string_view type, Truth status) const {
    const Condition* found = find(type);
    return found && found->status == status ? found : nullptr;
  }

  std::vector<Condition> items_;
};

}  // namespace berth::engine
