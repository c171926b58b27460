#pragma once

// The flags and the names by which `get`, `cancel` and their like choose workloads.

#include "tools/berth/commands.h"

namespace berth::tools {

class SelectionFlags {
 public:
  void declare(Flags& flags);

  [[nodiscard]] bool narrows() const;
  /// Adds what the flags say. The name may end in a range of an array's tasks, as in sweep[1-5,9].
  [[nodiscard]] Query narrowed(Query query) const;
  /// One for each name, or one for all. Throws UsageError if there is neither a name nor a flag.
  [[nodiscard]] std::vector<Query> queries(const Session& session, const std::vector<std::string>& names) const;

 private:
  Query given_;
  std::string indexes_;
};

/// The same range, for a command without these flags.
Query with_range(Query query);

}  // namespace berth::tools
