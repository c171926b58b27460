#pragma once

// The answer to `why`, in words for people and in figures for programs.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace berth {

/// Stands for the name of a workload whose namespace the caller may not see.
inline constexpr const char* hidden_workload = "a workload of another namespace";

/// Why a workload is as it is. Workloads are named as NAMESPACE/NAME, and amounts are quantities.
struct Explanation {
  struct Holder {
    std::string workload;
    std::string cluster_queue;
    std::string amount;
  };

  /// Quota that it lacks.
  struct Shortfall {
    std::string option;
    std::string flavor;
    std::string resource;
    std::string needed;
    std::string free;
    std::string most;             ///< That its queue could ever have.
    std::vector<Holder> holders;  ///< The five that hold most.
    std::int64_t holder_count = 0;
  };

  /// Nodes that it lacks.
  struct Misfit {
    std::string option;
    std::string flavor;
    std::string level;      ///< The one that it requires; empty if it may spread over all nodes.
    std::string domain;     ///< The best of that level.
    std::int64_t room = 0;  ///< In slices, like `needed`.
    std::int64_t needed = 0;
    std::int64_t slice_size = 1;
    bool when_empty = false;                       ///< The figures are for nodes that run nothing.
    std::map<std::string, std::int64_t> excluded;  ///< The number of nodes, by cause.
    std::vector<std::string> holders;              ///< The first five that are on those nodes.
    std::int64_t holder_count = 0;
  };

  std::string state;
  std::string reason;                ///< One word.
  std::string summary;               ///< The same in plain words.
  std::vector<std::string> details;  ///< All that follows, in plain words.

  // The rest is set only for a workload that waits in a queue.
  std::int64_t position = 0;  ///< From 1.
  std::int64_t queue_length = 0;
  std::vector<Shortfall> shortfalls;
  std::vector<Misfit> misfits;
  std::vector<std::string> would_preempt;
  std::optional<bool> can_ever_fit;
  std::string earliest_start;  ///< When time limits will have freed its room; empty if they never will.
  bool reserved = false;       ///< Its Backfill queue keeps that room for it.
};

}  // namespace berth
