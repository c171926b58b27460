#pragma once

// Signals by name, as kill(1) has them.

#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"

namespace berth {

/// From USR1, SIGUSR1, usr1 or 10.
std::optional<int> parse_signal(std::string_view text);

/// As in SIGUSR1; the number for one that has no name.
std::string signal_name(int signal);

/// As in "3", and "139 (SIGSEGV)" for the status that a shell gives a process which a signal has ended.
std::string describe_exit(int status);

inline constexpr int status_after_signal = 128;

/// A signal and a length of time.
std::optional<std::pair<int, Seconds>> parse_warning(std::string_view text);
inline constexpr std::string_view warning_form = "a signal and how long before the time limit it comes, as in USR1@90s";

}  // namespace berth
