#include "base/signals.h"

#include <csignal>
#include <cstring>

#include "base/text.h"

namespace berth {

std::optional<int> parse_signal(std::string_view text) {
  if (const auto number = parse_integer(text))
    return *number > 0 && *number < NSIG ? std::optional(static_cast<int>(*number)) : std::nullopt;
  const std::string given = lowercase(text);
  for (int signal = 1; signal < NSIG; ++signal) {
    const std::string name = lowercase(signal_name(signal));
    if (given == name || "sig" + given == name) return signal;
  }
  return std::nullopt;
}

std::string signal_name(int signal) {
  const char* name = sigabbrev_np(signal);
  return name ? cat("SIG", name) : cat(signal);
}

std::string describe_exit(int status) {
  const bool is_signal = status > status_after_signal && sigabbrev_np(status - status_after_signal) != nullptr;
  return is_signal ? formatted("{} ({})", status, signal_name(status - status_after_signal)) : cat(status);
}

std::optional<std::pair<int, Seconds>> parse_warning(std::string_view text) {
  const auto parts = split(text, '@');
  const std::string lead = parts.size() > 1 ? parts[1] : "60s";
  const auto signal = parse_signal(parts[0]);
  const auto span = parse_duration(parse_integer(lead) ? lead + "s" : lead);
  if (parts.size() > 2 || !signal || !span || *span < Duration(0)) return std::nullopt;
  return std::pair(*signal, std::chrono::ceil<Seconds>(*span));
}

}  // namespace berth
