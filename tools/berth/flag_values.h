#pragma once

// The values of flags that several commands have. Each throws UsageError, naming the flag.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/names.h"
#include "tools/berth/command_line.h"

namespace berth::tools {

/// `form` is for the message, as in NAME=VALUE.
std::pair<std::string, std::string> name_and_value(std::string_view flag, const std::string& given,
                                                   std::string_view form);
const std::string& checked_name(std::string_view flag, const std::string& given, const Grammar& grammar);
/// `seconds` is what the text means if it has no unit.
int whole_seconds(std::string_view flag, const std::string& given, std::optional<std::int64_t> seconds, int least);
inline constexpr const char* time_limit_help =
    "A time limit, as in 90s, 1h30m, 1:30:00 or 2-0; a bare number is minutes";

/// In seconds.
int time_limit(const std::string& given);

/// The indexes of "1-10", "1,4,9" or "0-100:5"; "%N" at the end gives the limit.
std::vector<int> parse_array(const std::string& text, std::optional<int>& limit);
/// Of a flag that may be repeated, and whose values may have commas.
std::vector<std::string> comma_lists(const std::vector<std::string>& lists);
/// Each is NAME=VALUE, or NAME for this process's own value.
std::map<std::string, std::string> given_variables(const std::vector<std::string>& given);

/// What a job takes, and for how long: what `submit` sets, and `retry` can change.
class SizeFlags {
 public:
  void declare(Flags& flags);
  /// Each leaves alone what was not given.
  void read(std::map<std::string, std::string>& resources, std::optional<int>& time_limit_seconds) const;

 private:
  std::string cpu_;
  std::string memory_;
  std::optional<int> gpus_;
  std::vector<std::string> resources_;
  std::string time_;
};

}  // namespace berth::tools
