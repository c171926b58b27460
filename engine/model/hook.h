#pragma once

// A program of the site's that berth runs at set moments. No decision reads it; the server does.

#include <string>
#include <vector>

#include "base/lookup.h"
#include "base/time.h"
#include "base/vocabulary.h"

namespace berth::engine {

struct Hook {
  enum class When : std::uint8_t { BeforePod, AfterPod, NodeHealth, Event };

  When when = When::Event;
  std::vector<std::string> command;
  Seconds timeout{};

  // For NodeHealth.
  Seconds every{};
  bool drains = false;

  // For Event. Each that is empty matches anything.
  std::vector<std::string> kinds;
  std::vector<std::string> actions;

  [[nodiscard]] bool hears_of(std::string_view kind, std::string_view action) const {
    return when == When::Event && (kinds.empty() || contains(kinds, kind)) &&
           (actions.empty() || contains(actions, action));
  }
  bool operator==(const Hook&) const = default;
};
constexpr auto names_of(Hook::When) { return named("BeforePod", "AfterPod", "NodeHealth", "Event"); }

}  // namespace berth::engine
