#pragma once

// Lists of hosts as Slurm writes them, such as gpu[08-11],login.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace berth {

inline constexpr std::size_t most_listed_hosts = 1'000'000;

/// In the order written, with repeats. Nothing if the text is no such list, or names too many.
std::optional<std::vector<std::string>> expand_hosts(std::string_view text);

/// Keeps their order.
std::string fold_hosts(const std::vector<std::string>& hosts);

/// With n2 before n10, and without repeats.
std::vector<std::string> sorted_hosts(std::vector<std::string> hosts);

}  // namespace berth
