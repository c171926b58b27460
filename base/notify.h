#pragma once

// What a job can ask to be told of. berth sends nothing itself: an Event hook of the site's gets the wish.

#include <algorithm>
#include <cstdint>

#include "base/enum_names.h"

namespace berth {

enum class Occasion : std::uint8_t { Begin, End, Fail, Requeue };
constexpr auto names_of(Occasion) { return named("begin", "end", "fail", "requeue"); }

inline constexpr const char* nobody_notifies =
    "no notification will be sent: the site has no Event hook that hears when a workload starts or ends";

/// A hook passes it on to other programs, so it is one word that cannot be taken for a flag.
inline bool is_address(std::string_view text) {
  const auto is_plain = [](unsigned char letter) { return letter > ' ' && letter != 0x7f; };
  return !text.empty() && text.size() <= 256 && text.front() != '-' && std::ranges::all_of(text, is_plain);
}
inline constexpr const char* address_form = "one word of at most 256 bytes, which does not begin with a dash";

}  // namespace berth
