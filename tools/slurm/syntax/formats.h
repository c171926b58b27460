#pragma once

// The formats with which users choose the columns of squeue, sinfo and sacct, and how Slurm writes times and sizes.

#include <optional>

#include "base/time.h"
#include "tools/slurm/syntax/options.h"

namespace berth::slurm {

struct Column {
  std::string before;     ///< Text that is printed as it is.
  std::string field;      ///< A letter, or a name in lower case. Empty for the text after the last field.
  std::size_t width = 0;  ///< 0 means as wide as each value.
  bool pads_left = false;
};
using Columns = std::vector<Column>;

/// As in "%.18i %j". Throws Refusal.
Columns letter_format(std::string_view text);
/// As in "Name:10,State:.8". Throws Refusal.
Columns name_format(std::string_view text);
/// sacct's, as in "JobName%20,NodeList%-10". Throws Refusal.
Columns accounting_format(std::string_view text);

/// Padded, or cut without a mark.
std::string fitted(std::string_view text, const Column& column);

/// As in 5:00, 1:02:00 and 2-03:00:00.
std::string brief_span(std::int64_t seconds);
/// As in 00:05:00.
std::string full_span(std::int64_t seconds);
/// In local time, or as SLURM_TIME_FORMAT says.
std::string local_time(Time time);
/// In the largest unit that leaves no fraction, as in 2G and 1500M.
std::string size_text(std::int64_t bytes);

inline std::int64_t mebibytes(std::int64_t bytes) { return bytes / (1 << 20) + (bytes % (1 << 20) > 0 ? 1 : 0); }
inline std::string or_null(const std::string& text) { return text.empty() ? "(null)" : text; }

}  // namespace berth::slurm
