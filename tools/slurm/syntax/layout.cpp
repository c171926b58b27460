#include "tools/slurm/syntax/layout.h"

#include "base/amount.h"
#include "base/text.h"

namespace berth::slurm {
namespace {

std::int64_t nodes_with_room(const NodeSizes& sizes, const NodeShare& share) {
  std::int64_t count = 0;
  for (const auto& [size, nodes] : sizes)
    count += size.cpus >= share.cpus && size.gpus >= share.gpus && size.memory_bytes >= share.memory_bytes ? nodes : 0;
  return count;
}

}  // namespace

Sizes::Sizes(const Options& options)
    : tasks(count_of(options, "ntasks")),
      tasks_per_node(count_of(options, "ntasks-per-node")),
      cpus_per_task(count_of(options, "cpus-per-task")),
      cpus_per_gpu(count_of(options, "cpus-per-gpu")),
      least_cpus(count_of(options, "mincpus")),
      tasks_per_gpu(count_of(options, "ntasks-per-gpu")),
      memory(memory_of(options, "mem")),
      memory_per_cpu(memory_of(options, "mem-per-cpu")),
      memory_per_gpu(memory_of(options, "mem-per-gpu")),
      overcommits(options.has("overcommit")) {
  if (const auto range = node_range_of(options)) std::tie(least_nodes, most_nodes) = *range;
  if (options.has("use-min-nodes")) most_nodes = least_nodes;
  read_gpus(options);
  derive_tasks();
}

void Sizes::read_gpus(const Options& options) {
  for (const auto& [name, count] : {std::pair("gpus", &gpus),
                                    {"gpus-per-node", &gpus_per_node},
                                    {"gpus-per-task", &gpus_per_task},
                                    {"gres", &gpus_per_node}}) {
    const std::string given = options.text(name);
    for (const std::string& entry : given.empty() || lowercase(given) == "none" ? Words() : split(given, ',')) {
      const auto found = gres(entry, std::string_view(name) == "gres" ? "" : "gpu");
      if (!found)
        throw Refusal(formatted("Invalid generic resource (gres) specification: --{}={} is not a count", name, entry));
      if (found->name != "gpu") other_resources.push_back(*found);
      if (found->name != "gpu" || found->count == 0) continue;
      *count = std::max(found->count, count->value_or(0));
      if (!found->type.empty() && !contains(gpu_types, found->type)) gpu_types.push_back(found->type);
    }
  }
}

void Sizes::derive_tasks() {
  if (tasks && tasks_per_gpu && !gpus && !gpus_per_node) gpus = divided_up(*tasks, *tasks_per_gpu);
  if (tasks || tasks_per_node) return;
  if (gpus && (tasks_per_gpu || gpus_per_task))
    tasks = tasks_per_gpu ? *gpus * *tasks_per_gpu : divided_up(*gpus, *gpus_per_task);
  if (!gpus && gpus_per_node && tasks_per_gpu) tasks_per_node = *gpus_per_node * *tasks_per_gpu;
}

bool Sizes::depends_on_nodes() const {
  return memory == 0 || most_nodes > 1 || (!most_nodes && (tasks > 1 || gpus > 1));
}

NodeShare Sizes::share_on(std::int64_t nodes) const {
  const std::int64_t own_tasks = tasks ? divided_up(*tasks, nodes) : tasks_per_node.value_or(1);
  NodeShare share{.gpus = std::max({gpus_per_node.value_or(0), divided_up(gpus.value_or(0), nodes),
                                    times(gpus_per_task.value_or(0), own_tasks)})};
  share.cpus = std::max({times(overcommits ? 1 : own_tasks, cpus_per_task.value_or(1)),
                         times(share.gpus, cpus_per_gpu.value_or(0)), least_cpus.value_or(1)});
  share.memory_bytes = std::max({memory.value_or(0), times(memory_per_cpu.value_or(0), share.cpus),
                                 times(memory_per_gpu.value_or(0), share.gpus)});
  return share;
}

std::int64_t Sizes::fewest_nodes() const {
  const std::int64_t needed = std::max(tasks && tasks_per_node ? divided_up(*tasks, *tasks_per_node) : 1,
                                       gpus && gpus_per_node ? divided_up(*gpus, *gpus_per_node) : 1);
  if (most_nodes && needed > *most_nodes)
    throw Refusal(formatted(
        "Requested node configuration is not available: it takes {} nodes to hold that, and --nodes allows {}", needed,
        *most_nodes));
  // A node with no task would idle.
  return std::max(needed, std::min(least_nodes.value_or(1), tasks.value_or(unlimited)));
}

void Sizes::refuse_for(const NodeSizes& sizes) const {
  std::int64_t cpus = 0;
  for (const auto& [size, nodes] : sizes) cpus += size.cpus * nodes;
  const std::int64_t nodes = nodes_with_room(sizes, {.cpus = 0});
  if (fewest_nodes() > nodes)
    throw Refusal(formatted("Node count specification invalid: it asks for {}, and there are {} to choose from",
                            counted(fewest_nodes(), "node"), nodes));
  if (!overcommits && tasks > 1 && times(tasks.value(), cpus_per_task.value_or(1)) > cpus)
    throw Refusal(formatted("More processors requested than permitted: these nodes have {} in all", cpus));
  const NodeShare share = share_on(fewest_nodes());
  throw Refusal(formatted("Requested node configuration is not available: {} with {}, {} and {} MiB each",
                          counted(fewest_nodes(), "node"), counted(share.cpus, "CPU"), counted(share.gpus, "GPU"),
                          share.memory_bytes >> 20));
}

Layout Sizes::layout(const NodeSizes& sizes) const {
  const std::int64_t fewest = fewest_nodes();
  // More nodes make each share smaller only if there is a total to divide.
  const std::int64_t divisible = tasks.value_or(gpus.value_or(1));
  const std::int64_t most =
      std::max(fewest, std::min({divisible, most_nodes.value_or(unlimited), nodes_with_room(sizes, {.cpus = 0})}));
  std::int64_t nodes = fewest;
  while (nodes <= most && !sizes.empty() && nodes_with_room(sizes, share_on(nodes)) < nodes) ++nodes;
  if (nodes > most) refuse_for(sizes);
  Layout found{.nodes = nodes, .least_nodes = nodes, .each = share_on(nodes)};
  if (!tasks && !gpus && most_nodes && !sizes.empty())
    found.nodes = std::min(*most_nodes, nodes_with_room(sizes, found.each));

  return found;
}

bool is_gpu(std::string_view resource) { return resource == "nvidia.com/gpu" || resource == "amd.com/gpu"; }

NodeShare share_in(const Inventory::Amounts& amounts) {
  NodeShare share{.cpus = 0};
  for (const auto& [resource, amount] : amounts) {
    if (resource == "cpu") share.cpus = amount / 1000;
    if (resource == "memory") share.memory_bytes = amount;
    if (is_gpu(resource)) share.gpus = plus(share.gpus, amount);
  }
  return share;
}

std::int64_t least_memory_among(const NodeSizes& sizes, const NodeShare& share) {
  std::int64_t least = 0;
  for (const auto& [size, nodes] : sizes) {
    if (size.cpus >= share.cpus && size.gpus >= share.gpus && (least == 0 || size.memory_bytes < least))
      least = size.memory_bytes;
  }
  return least;
}

}  // namespace berth::slurm
