#pragma once

// A job as a program that was written for Slurm sees it: its variables, and the names of its files. The server works
// them out for a script, and Slurm's commands for what they start themselves.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace berth {

struct SlurmJob {
  using Texts = std::map<std::string, std::string>;

  std::int64_t id = 0;
  std::int64_t array_id = 0;
  std::optional<int> array_index;
  std::string title;
  std::string user;
  std::string queue;
  std::string account;
  std::string reservation;
  std::string priority_class;
  std::vector<std::string> nodes;  ///< By rank. An empty name is that of a site without nodes.
  std::int64_t cpus_per_node = 1;
  int earlier_runs = 0;
  Texts notes;  ///< As in Job.

  /// The number that a note holds.
  [[nodiscard]] std::optional<std::int64_t> noted(const std::string& name) const;
  /// How many tasks it has asked for, if it has.
  [[nodiscard]] std::optional<std::int64_t> asked_tasks() const;
  /// Those, or else as many as its cores have room for.
  [[nodiscard]] std::vector<std::int64_t> tasks_by_node() const;

  /// Those that are the same on all its nodes.
  [[nodiscard]] Texts variables() const;

  /// Whose file it is.
  struct Writer {
    std::string step = "batch";
    std::string node;
    int node_number = 0;
    int task = 0;
  };
  [[nodiscard]] std::string file_name(std::string_view pattern, const Writer& writer) const;
};

inline constexpr const char* slurm_cluster_name = "berth";

inline std::string slurm_node_name(const std::string& node) { return node.empty() ? "localhost" : node; }

/// Each part gets as many as any other, and the first ones what is left.
std::vector<std::int64_t> even_shares(std::int64_t total, std::size_t parts);

/// As in 4(x3),2.
std::string fold_counts(const std::vector<std::int64_t>& counts);

/// Replaces each % and letter that has a value. Digits between the two pad a number with zeros.
std::string fill_pattern(std::string_view pattern, const std::map<char, std::string>& values, bool pads_words);

}  // namespace berth
