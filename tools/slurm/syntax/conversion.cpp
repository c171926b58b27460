#include "tools/slurm/syntax/conversion.h"

#include <set>

#include "base/amount.h"
#include "base/host_list.h"
#include "base/text.h"
#include "tools/slurm/syntax/features.h"
#include "tools/slurm/syntax/values.h"

namespace berth::slurm {
namespace {

constexpr const char* kueue_version = "kueue.x-k8s.io/v1beta2";

struct ConvertedNode {
  Inventory::Labels labels;
  Inventory::Amounts capacity;  ///< In whole cores, and in mebibytes.
  bool is_out_of_use = false;
  Words switches;  ///< From its own up.
};

Json object(const char* kind, const std::string& name, Json spec) {
  return {{"apiVersion", kueue_version}, {"kind", kind}, {"metadata", {{"name", name}}}, {"spec", std::move(spec)}};
}

std::string quantity(const std::string& resource, std::int64_t amount) {
  return cat(amount, resource == "memory" ? "Mi" : "");
}

Words hosts_on(const ConfigurationLine& line, const std::string& list) {
  const auto hosts = expand_hosts(list);
  if (!hosts) throw Refusal(formatted("{}: {} is not a list of hosts", line.where, list));
  return *hosts;
}

std::int64_t take_number(ConfigurationLine& line, std::string_view key, std::int64_t otherwise) {
  const std::string text = line.take(key);
  const std::int64_t number = text.empty() ? otherwise : parse_integer(text).value_or(-1);
  if (number < 0 || (!text.empty() && number > 1'000'000'000))
    throw Refusal(formatted("{}: {}={} is not a number", line.where, key, text));
  return number;
}

class Converter {
 public:
  explicit Converter(std::vector<ConfigurationLine> lines) : lines_(std::move(lines)) {}

  Conversion convert() {
    for_each("nodename", &Converter::read_nodes);
    if (nodes_.empty()) throw Refusal("it has no line with a NodeName");
    for_each("nodeset", &Converter::read_node_set);
    for_each("switchname", &Converter::read_switch);
    for_each("blockname", &Converter::read_switch);
    add_topology();
    for_each("partitionname", &Converter::add_partition);
    for (const auto& [name, node] : nodes_) add_node(name, node);
    name_the_rest();
    return {.items = std::move(items_), .left_out = std::move(left_out_)};
  }

 private:
  void for_each(std::string_view kind, void (Converter::*read)(ConfigurationLine&)) {
    for (ConfigurationLine& line : lines_) {
      if (line.kind == kind) (this->*read)(line);
    }
  }

  std::string own_name(const std::string& name) {
    if (object_name(name).empty() || name.find_first_of(" =") != std::string::npos)
      throw Refusal(formatted("\"{}\" cannot become the name of a node or a queue", name));
    if (object_name(name) != lowercase(name))
      left_out_.push_back(formatted("the name {}, which becomes {}", name, object_name(name)));
    return object_name(name);
  }

  void read_gres(ConfigurationLine& line, ConvertedNode& node) {
    for (const std::string& entry : id_list(line.take("gres"))) {
      const auto found = gres(entry.substr(0, entry.find('(')));
      if (!found || found->name != "gpu") left_out_.push_back(formatted("{}: Gres={}", line.where, entry));
      if (!found || found->name != "gpu") continue;
      node.capacity["nvidia.com/gpu"] += found->count;
      const std::string type = object_name(found->type);
      if (!type.empty() && node.labels.try_emplace(std::string(gpu_type_label), type).first->second != type)
        left_out_.push_back(formatted("{}: the second type of GPU, {}; a node has one", line.where, type));
    }
  }

  void read_nodes(ConfigurationLine& line) {
    ConvertedNode node;
    const std::int64_t sockets =
        times(take_number(line, "boards", 1), take_number(line, "socketsperboard", take_number(line, "sockets", 1)));
    const std::int64_t threads =
        times(times(sockets, take_number(line, "corespersocket", 1)), take_number(line, "threadspercore", 1));
    node.capacity["cpu"] = take_number(line, "cpus", take_number(line, "procs", threads));
    const std::int64_t memory = take_number(line, "realmemory", 0) - take_number(line, "memspeclimit", 0);
    if (memory > 1)
      node.capacity["memory"] = memory;
    else
      left_out_.push_back(
          formatted("{}: these nodes have no RealMemory, so they take no job that asks for memory", line.where));
    read_gres(line, node);
    for (const std::string& feature : id_list(line.take("feature") + "," + line.take("features")))
      node.labels[cat(feature_prefix, object_name(feature))] = "true";
    node.is_out_of_use =
        contains(std::array{"DOWN", "DRAIN", "FAIL", "FAILING", "FUTURE"}, uppercase(line.take("state")));
    const Words names = hosts_on(line, line.take("nodename"));
    if (names.empty()) throw Refusal(line.where + ": NodeName is empty");
    for (const std::string& name : names) {
      if (!nodes_.emplace(own_name(name), node).second)
        throw Refusal(formatted("{}: another node also becomes {}", line.where, object_name(name)));
    }
    if (nodes_.size() > most_listed_hosts) throw Refusal(line.where + ": there are too many nodes");
  }

  Words nodes_named(const ConfigurationLine& line, const std::string& list) {
    Words names;
    for (const auto& each : nodes_) {
      if (uppercase(list) == "ALL") names.push_back(each.first);
    }
    for (const std::string& name : uppercase(list) == "ALL" ? Words() : hosts_on(line, list)) {
      const Words* set = lookup(node_sets_, name);
      if (!set && !nodes_.contains(object_name(name)))
        throw Refusal(formatted("{}: no NodeName line has the node {}", line.where, name));
      std::ranges::copy(set ? *set : Words{object_name(name)}, std::back_inserter(names));
    }
    return sorted_hosts(names);
  }

  void read_node_set(ConfigurationLine& line) {
    Words names = nodes_named(line, line.take("nodes"));
    const std::string feature = cat(feature_prefix, object_name(line.take("feature")));
    for (const auto& [name, node] : nodes_) {
      if (node.labels.contains(feature)) names.push_back(name);
    }
    node_sets_[line.take("nodeset")] = std::move(names);
  }

  /// Of several switches above the same, the first counts.
  void read_switch(ConfigurationLine& line) {
    const std::string name = line.take(line.kind);
    bool is_second = false;
    for (const std::string& child : hosts_on(line, line.take("switches")))
      is_second = !parents_.try_emplace(child, name).second || is_second;
    for (const std::string& node : nodes_named(line, line.take("nodes"))) {
      Words& switches = nodes_[node].switches;
      is_second = is_second || !switches.empty();
      if (switches.empty()) switches.push_back(name);
    }
    if (is_second) left_out_.push_back(formatted("{}: {} as a second switch above the same nodes", line.where, name));
  }

  /// A node with fewer switches above it than others has its topmost again on each further level.
  void add_topology() {
    constexpr std::size_t most_levels = 15;
    std::size_t depth = 0;
    for (auto& [name, node] : nodes_) {
      while (!node.switches.empty() && node.switches.size() < most_levels && parents_.contains(node.switches.back()))
        node.switches.push_back(parents_[node.switches.back()]);
      depth = std::max(depth, node.switches.size());
    }
    Json levels = Json::array();
    for (std::size_t level = depth; level > 0; --level) {
      const std::string key = level == 1 ? "topology.berth/switch" : cat("topology.berth/switch-", level);
      levels.push_back({{"nodeLabel", key}});
      for (auto& [name, node] : nodes_)
        node.labels[key] =
            node.switches.empty() ? "none" : object_name(node.switches[std::min(level, node.switches.size()) - 1]);
    }
    levels.push_back({{"nodeLabel", "kubernetes.io/hostname"}});
    items_.push_back(object("Topology", "site", {{"levels", levels}}));
  }

  Json queue_spec(ConfigurationLine& line, const std::string& name, const Inventory::Amounts& total) {
    Json covered = Json::array();
    Json quotas = Json::array();
    for (const auto& [resource, amount] : total) {
      covered.push_back(resource);
      quotas.push_back({{"name", resource}, {"nominalQuota", quantity(resource, amount)}});
    }
    Json spec{{"namespaceSelector", Json::object()}, {"queueingStrategy", "Backfill"}};
    spec["resourceGroups"].push_back(
        {{"coveredResources", covered}, {"flavors", Json::array({{{"name", name}, {"resources", quotas}}})}});
    for (const auto& [key, field] :
         {std::pair("maxtime", "maximumExecutionTimeSeconds"), {"defaulttime", "defaultExecutionTimeSeconds"}}) {
      const std::string text = line.take(key);
      const auto seconds = text.empty() || uppercase(text) == "NONE" ? 0 : time_limit(text);
      if (!seconds) throw Refusal(formatted("{}: {} is not a length of time", line.where, text));
      if (*seconds > 0) spec[field] = *seconds;
    }
    if (!contains(std::array{"", "UP"}, uppercase(line.take("state")))) spec["stopPolicy"] = "Hold";
    return spec;
  }

  /// It has quota for all its nodes, so that they alone decide what fits, also where partitions overlap.
  void add_partition(ConfigurationLine& line) {
    const std::string name = own_name(line.take("partitionname"));
    const std::string label = "partition.berth/" + name;
    if (!partitions_.insert(name).second)
      throw Refusal(formatted("{}: another partition also becomes {}", line.where, name));
    Inventory::Amounts total{{"cpu", 0}, {"memory", 0}};
    for (const std::string& member : nodes_named(line, line.take("nodes"))) {
      nodes_[member].labels[label] = "true";
      for (const auto& [resource, amount] : nodes_[member].capacity) total[resource] = plus(total[resource], amount);
    }
    items_.push_back(object("ResourceFlavor", name, {{"nodeLabels", {{label, "true"}}}, {"topologyName", "site"}}));
    items_.push_back(object("ClusterQueue", name, queue_spec(line, name, total)));
    items_.push_back(object("LocalQueue", name, {{"clusterQueue", name}}));
    if (uppercase(line.take("default")) == "YES") items_.back()["metadata"]["annotations"]["berth/default"] = "true";
  }

  void add_node(const std::string& name, const ConvertedNode& node) {
    Json written{{"apiVersion", "v1"}, {"kind", "Node"}, {"metadata", {{"name", name}, {"labels", node.labels}}}};
    Json& allocatable = written["status"]["allocatable"];
    for (const auto& [resource, amount] : node.capacity) allocatable[resource] = quantity(resource, amount);
    // The default would keep a large node from having a job on each core.
    if (node.capacity.at("cpu") > 110) allocatable["pods"] = cat(node.capacity.at("cpu"));
    if (node.is_out_of_use) written["spec"]["unschedulable"] = true;
    items_.push_back(std::move(written));
  }

  void name_the_rest() {
    Words general;
    for (const ConfigurationLine& line : lines_) {
      const bool is_general =
          !contains(std::array{"nodename", "nodeset", "partitionname", "switchname", "blockname"}, line.kind);
      Words rest;
      for (const auto& [key, value] : line.settings)
        is_general ? general.push_back(key) : rest.push_back(cat(key, '=', value));
      if (!rest.empty()) left_out_.push_back(formatted("{}: {}", line.where, join(rest, " ")));
    }
    if (!general.empty()) left_out_.push_back(join(general, ", "));
  }

  std::vector<ConfigurationLine> lines_;
  ByName<ConvertedNode> nodes_;
  ByName<Words> node_sets_;
  ByName<std::string> parents_;  ///< Of switches.
  std::set<std::string> partitions_;
  Json items_ = Json::array();
  Words left_out_;
};

}  // namespace

Conversion convert_configuration(std::vector<ConfigurationLine> lines) { return Converter(std::move(lines)).convert(); }

}  // namespace berth::slurm
