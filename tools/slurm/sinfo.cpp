#include "base/host_list.h"
#include "tools/slurm/commands.h"
#include "tools/slurm/node_view.h"
#include "tools/slurm/syntax/features.h"
#include "tools/slurm/table.h"

namespace berth::slurm {
namespace {

std::span<const OptionSpec> sinfo_options() {
  using enum OptionSpec::Takes;
  static constexpr auto table = std::to_array<OptionSpec>(
      {{"Format", 'O', Value},       {"Node", 'N', Nothing},     {"all", 'a', Nothing},
       {"clusters", 'M', Value},     {"dead", 'd', Nothing},     {"exact", 'e', Nothing},
       {"federation", 0, Nothing},   {"format", 'o', Value},     {"help", 0, Nothing},
       {"hide", 0, Nothing},         {"iterate", 'i', Value},    {"list-reasons", 'R', Nothing},
       {"local", 0, Nothing},        {"long", 'l', Nothing},     {"noconvert", 0, Nothing},
       {"nodes", 'n', Value},        {"noheader", 'h', Nothing}, {"partition", 'p', Value},
       {"responding", 'r', Nothing}, {"sort", 'S', Value},       {"states", 't', Value},
       {"summarize", 's', Nothing},  {"verbose", 'v', Nothing},  {"version", 'V', Nothing}});
  return table;
}

/// Nodes that are alike in all that the columns show.
struct NodeGroup {
  const Inventory::Queue* queue = nullptr;
  std::vector<const Inventory::Node*> nodes;  ///< Empty for a partition that has none.

  [[nodiscard]] const Inventory::Node& first() const {
    static const Inventory::Node none;
    return nodes.empty() ? none : *nodes.front();
  }
  [[nodiscard]] NodeShare size() const { return share_in(first().capacity); }
};

std::string names_in(const NodeGroup& group) {
  Words names;
  for (const Inventory::Node* node : group.nodes) names.push_back(node->name);
  return fold_hosts(sorted_hosts(names));
}

/// Allocated, idle, other and total.
std::string node_counts(const NodeGroup& group, bool with_rest) {
  const auto count = [&](NodeState one, NodeState other) {
    return std::ranges::count_if(
        group.nodes, [&](const Inventory::Node* node) { return state_of(*node) == one || state_of(*node) == other; });
  };
  const auto busy = count(NodeState::Mixed, NodeState::Allocated);
  const auto idle = count(NodeState::Idle, NodeState::Idle);
  return cat(busy, '/', idle,
             with_rest ? cat('/', std::ssize(group.nodes) - busy - idle, '/', group.nodes.size()) : "");
}

std::string cpu_counts(const NodeGroup& group) {
  std::int64_t used = 0;
  std::int64_t idle = 0;
  std::int64_t all = 0;
  for (const Inventory::Node* node : group.nodes) {
    all += share_in(node->capacity).cpus;
    used += share_in(node->used).cpus;
    if (state_of(*node) >= NodeState::Mixed) idle += share_in(node->capacity).cpus - share_in(node->used).cpus;
  }
  return formatted("{}/{}/{}/{}", used, idle, all - used - idle, all);
}

std::string state_in(const NodeGroup& group, std::string_view (*name)(NodeState)) {
  return group.nodes.empty() ? "n/a" : std::string(name(state_of(group.first())));
}
std::string span_or(std::optional<int> seconds, const char* otherwise) {
  return seconds ? brief_span(*seconds) : otherwise;
}
std::string reason_for(const Inventory::Node& node) {
  return !node.reason.empty() ? node.reason
         : !node.is_ready     ? "Not responding"
         : node.is_cordoned   ? "cordoned"
                              : "none";
}

std::span<const Field<NodeGroup>> node_fields() {
  static constexpr auto all = std::to_array<Field<NodeGroup>>({
      {"P", "partition", "PARTITION",
       [](const NodeGroup& group) -> std::string { return group.queue->name + (group.queue->is_default ? "*" : ""); }},
      {"R", "partitionname", "PARTITION", [](const NodeGroup& group) -> std::string { return group.queue->name; }},
      {"a", "available", "AVAIL",
       [](const NodeGroup& group) -> std::string { return group.queue->is_open ? "up" : "down"; }},
      {"l", "time", "TIMELIMIT",
       [](const NodeGroup& group) -> std::string {
         return span_or(group.queue->maximum_time_limit_seconds, "infinite");
       },
       [](const NodeGroup& group) -> std::int64_t {
         return group.queue->maximum_time_limit_seconds.value_or(std::numeric_limits<int>::max());
       }},
      {"L", "defaulttime", "DEFAULTTIME",
       [](const NodeGroup& group) -> std::string { return span_or(group.queue->default_time_limit_seconds, "n/a"); }},
      {"D", "nodes", "NODES", [](const NodeGroup& group) -> std::string { return cat(group.nodes.size()); },
       [](const NodeGroup& group) -> std::int64_t { return std::ssize(group.nodes); }},
      {"N", "nodelist", "NODELIST", [](const NodeGroup& group) -> std::string { return names_in(group); }},
      {"A", "nodeai", "NODES(A/I)", [](const NodeGroup& group) -> std::string { return node_counts(group, false); }},
      {"F", "nodeaiot", "NODES(A/I/O/T)",
       [](const NodeGroup& group) -> std::string { return node_counts(group, true); }},
      {"C", "cpusstate", "CPUS(A/I/O/T)", [](const NodeGroup& group) -> std::string { return cpu_counts(group); }},
      {"n", "nodehost", "HOSTNAMES", [](const NodeGroup& group) -> std::string { return group.first().name; }},
      {"o", "nodeaddr", "NODE_ADDR", [](const NodeGroup& group) -> std::string { return group.first().name; }},
      {"t", "statecompact", "STATE", [](const NodeGroup& group) -> std::string { return state_in(group, short_name); },
       [](const NodeGroup& group) -> std::int64_t { return static_cast<int>(state_of(group.first())); }},
      {"T", "statelong", "STATE", [](const NodeGroup& group) -> std::string { return state_in(group, long_name); },
       [](const NodeGroup& group) -> std::int64_t { return static_cast<int>(state_of(group.first())); }},
      {"E", "reason", "REASON", [](const NodeGroup& group) -> std::string { return reason_for(group.first()); }},
      {"c", "cpus", "CPUS", [](const NodeGroup& group) -> std::string { return cat(group.size().cpus); },
       [](const NodeGroup& group) -> std::int64_t { return group.size().cpus; }},
      {"X", "sockets", "SOCKETS", [](const NodeGroup& group) -> std::string { return cat(group.size().cpus); }},
      {"Y", "cores", "CORES", [](const NodeGroup&) -> std::string { return "1"; }},
      {"Z", "threads", "THREADS", [](const NodeGroup&) -> std::string { return "1"; }},
      {"z", "socketcorethread", "S:C:T",
       [](const NodeGroup& group) -> std::string { return cat(group.size().cpus, ":1:1"); }},
      {"m", "memory", "MEMORY",
       [](const NodeGroup& group) -> std::string { return cat(group.size().memory_bytes >> 20); },
       [](const NodeGroup& group) -> std::int64_t { return group.size().memory_bytes; }},
      {"", "allocmem", "ALLOCMEM",
       [](const NodeGroup& group) -> std::string { return cat(share_in(group.first().used).memory_bytes >> 20); }},
      {"e", "freemem", "FREE_MEM", [](const NodeGroup&) -> std::string { return "N/A"; }},
      {"O", "cpusload", "CPU_LOAD", [](const NodeGroup&) -> std::string { return "N/A"; }},
      {"G", "gres", "GRES",
       [](const NodeGroup& group) -> std::string { return gres_text(group.first(), group.first().capacity); }},
      {"", "gresused", "GRES_USED",
       [](const NodeGroup& group) -> std::string { return gres_text(group.first(), group.first().used); }},
      {"f", "features", "AVAIL_FEATURES",
       [](const NodeGroup& group) -> std::string { return or_null(join(features_of(group.first()), ",")); }},
      {"b", "features_act", "ACTIVE_FEATURES",
       [](const NodeGroup& group) -> std::string { return or_null(join(features_of(group.first()), ",")); }},
      {"d", "disk", "TMP_DISK", [](const NodeGroup&) -> std::string { return "0"; }},
      {"w", "weight", "WEIGHT", [](const NodeGroup&) -> std::string { return "1"; }},
      {"s", "size", "JOB_SIZE", [](const NodeGroup&) -> std::string { return "1-infinite"; }},
      {"r", "root", "ROOT", [](const NodeGroup&) -> std::string { return "no"; }},
      {"h", "oversubscribe", "OVERSUBSCRIBE", [](const NodeGroup&) -> std::string { return "NO"; }},
      {"g", "groups", "GROUPS", [](const NodeGroup&) -> std::string { return "all"; }},
      {"u", "user", "USER", [](const NodeGroup&) -> std::string { return "Unknown"; }},
      {"H", "timestamp", "TIMESTAMP", [](const NodeGroup&) -> std::string { return "Unknown"; }},
  });
  return all;
}

std::string usual_node_format(const Options& options, const Inventory& inventory) {
  std::size_t partition = 9;
  std::size_t node = 9;
  for (const Inventory::Queue& queue : inventory.queues) partition = std::max(partition, queue.name.size() + 1);
  for (const Inventory::Node& each : inventory.nodes) node = std::max(node, each.name.size());
  if (options.has("list-reasons")) return "%20E %9u %19H %N";
  if (options.has("summarize")) return cat('%', partition, "P %.5a %.10l %.16F %N");
  if (options.has("Node"))
    return cat('%', node, "N %.6D %.", partition,
               options.has("long") ? "P %.11T %4c %.8z %.6m %.8d %.6w %.8f %20E" : "P %6t");
  return cat('%', partition,
             options.has("long") ? "P %.5a %.10l %.10s %.4r %.8h %.10g %.6D %.11T %N" : "P %.5a %.10l %.6D %.6t %N");
}

std::vector<NodeState> wanted_node_states(const Options& options) {
  using enum NodeState;
  const std::vector all{Down, Draining, Drained, Mixed, Allocated, Idle};
  if (!options.has("states"))
    return options.has("dead")           ? std::vector{Down}
           : options.has("list-reasons") ? std::vector{Down, Draining, Drained}
                                         : all;
  std::vector<NodeState> states;
  for (const std::string& given : options.list("states")) {
    const std::string name = lowercase(given);
    const std::size_t before = states.size();
    std::ranges::copy_if(all, std::back_inserter(states), [&](NodeState state) {
      return name == "all" || long_name(state).starts_with(name) || short_name(state) == name ||
             (state == Mixed && name.starts_with("alloc"));
    });
    if (states.size() == before &&
        !contains(split("comp completing fail future maint npc planned power_down reserved resv unk unknown", ' '),
                  name))
      throw Refusal("Invalid node state specified: " + given);
  }
  return states;
}

std::vector<NodeGroup> node_groups(const Options& options, const Inventory& inventory, const Table<NodeGroup>& table) {
  const auto states = wanted_node_states(options);
  const Words names = hosts_of(options, "nodes");
  const Words partitions = wanted_partitions(options);
  std::vector<NodeGroup> groups;
  std::map<Words, std::size_t> places;
  for (const Inventory::Node* node : nodes_in_order(inventory)) {
    if (!is_wanted(names, node->name) || !contains(states, state_of(*node)) ||
        (options.has("responding") && !node->is_ready))
      continue;
    for (const Inventory::Queue& queue : inventory.queues) {
      if (!contains(node->queues, queue.name) || !is_wanted(partitions, queue.name)) continue;
      const NodeGroup alone{.queue = &queue, .nodes = {node}};
      Words key = options.has("Node") ? Words{node->name, queue.name} : Words();
      for (const Field<NodeGroup>* field : table.chosen()) {
        if (field && !contains(std::array{"D", "N", "A", "F", "C"}, field->letter)) key.push_back(field->text(alone));
      }
      const auto [place, is_new] = places.try_emplace(key, groups.size());
      if (is_new)
        groups.push_back(alone);
      else if (groups[place->second].nodes.back() != node)
        groups[place->second].nodes.push_back(node);
    }
  }
  for (const Inventory::Queue& queue : inventory.queues) {
    const bool has_nodes = std::ranges::any_of(
        inventory.nodes, [&](const Inventory::Node& node) { return contains(node.queues, queue.name); });
    if (!has_nodes && is_wanted(partitions, queue.name) && !options.has("Node") && !options.has("list-reasons"))
      groups.push_back({.queue = &queue});
  }
  return groups;
}

}  // namespace

int sinfo(Context& context, const Words& words) {
  const Options options = Options::parse(sinfo_options(), words, Options::Operands::Anywhere);
  if (context.answers_about_itself(options, sinfo_options())) return 0;
  repeat_as_asked(options, [&] {
    const Inventory inventory = Context("sinfo", context.session()).inventory(true);
    const Table table(node_fields(), chosen_columns(options, "SINFO", usual_node_format(options, inventory)));
    std::vector<NodeGroup> groups = node_groups(options, inventory, table);
    if (options.has("sort") || !options.has("Node"))
      table.sort(groups, options.has("sort") ? options.text("sort") : "P,t");
    if (options.has("long") && !options.has("noheader")) print_date();
    table.print(groups, !options.has("noheader"));
  });
  return 0;
}

}  // namespace berth::slurm
