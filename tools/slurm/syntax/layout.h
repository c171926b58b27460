#pragma once

// Slurm's arithmetic: from tasks, cores and GPUs to a number of nodes, and what each has to give.
// The pods of a gang are alike, so each is as large as the largest share.

#include <berth/listings.h>

#include "tools/slurm/syntax/values.h"

namespace berth::slurm {

struct NodeShare {
  std::int64_t cpus = 1;
  std::int64_t gpus = 0;
  std::int64_t memory_bytes = 0;
  auto operator<=>(const NodeShare&) const = default;
};

/// How many nodes there are of each size.
using NodeSizes = std::map<NodeShare, std::int64_t>;

struct Layout {
  std::int64_t nodes = 1;
  std::int64_t least_nodes = 1;
  NodeShare each;
};

/// What the options ask for. Each that is not set is open.
struct Sizes {
  using Count = std::optional<std::int64_t>;

  /// Throws Refusal.
  explicit Sizes(const Options& options);

  /// Whether the number of nodes, or their memory, depends on what the site has.
  [[nodiscard]] bool depends_on_nodes() const;
  [[nodiscard]] NodeShare share_on(std::int64_t nodes) const;

  /// With no sizes known, on as few nodes as the options allow. Throws Refusal if no such nodes could run it.
  [[nodiscard]] Layout layout(const NodeSizes& sizes) const;

  Count least_nodes;
  Count most_nodes;
  Count tasks;
  Count tasks_per_node;
  Count cpus_per_task;
  Count cpus_per_gpu;
  Count least_cpus;
  Count gpus;
  Count gpus_per_node;
  Count gpus_per_task;
  Count tasks_per_gpu;
  Count memory;
  Count memory_per_cpu;
  Count memory_per_gpu;
  bool overcommits = false;
  Words gpu_types;
  std::vector<Gres> other_resources;

 private:
  void read_gpus(const Options& options);
  void derive_tasks();
  [[nodiscard]] std::int64_t fewest_nodes() const;
  [[noreturn]] void refuse_for(const NodeSizes& sizes) const;
};

inline std::int64_t divided_up(std::int64_t total, std::int64_t parts) { return (total + parts - 1) / parts; }

bool is_gpu(std::string_view resource);
/// Of its capacity, or of what is used of it.
NodeShare share_in(const Inventory::Amounts& amounts);

/// Of the nodes that have the cores and the GPUs of the share; 0 if there are none.
std::int64_t least_memory_among(const NodeSizes& sizes, const NodeShare& share);

}  // namespace berth::slurm
