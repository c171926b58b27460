#pragma once

// Values as the cells of a table show them, for the command and for kubectl.

#include <string>
#include <vector>

#include "base/json.h"

namespace berth {

using Row = std::vector<std::string>;

/// The value at a JSON pointer, as text; empty if there is none.
std::string text_at(const Json& document, const std::string& pointer);

/// The list at a JSON pointer; empty if there is none.
const Json& value_at(const Json& document, const std::string& pointer);

/// From one time to another, as in "3m12s". An empty `to` means now.
std::string elapsed(const std::string& from, const std::string& to);

/// "2030-01-31 09:00:00", in UTC.
std::string short_time(const std::string& time);

/// A quantity as people write it: 1.5 cores and not 1500m, 23.4Gi and not 24563412Ki.
std::string plain_amount(std::string_view resource, const std::string& quantity);

/// As one would type it into a shell.
std::string as_typed(const std::vector<std::string>& command);

/// Without control characters, which could rewrite a terminal.
std::string printable(std::string text);

}  // namespace berth
