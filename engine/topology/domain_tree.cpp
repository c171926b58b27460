#include "engine/topology/domain_tree.h"

#include <unordered_map>

#include "engine/model/admission.h"

namespace berth::engine {

void IdRange::append_to(std::vector<std::uint32_t>& ids) const {
  for (auto id = first; id < last; ++id) ids.push_back(id);
}

std::vector<std::uint32_t> IdRange::ids() const {
  std::vector<std::uint32_t> all;
  all.reserve(size());
  append_to(all);
  return all;
}

std::optional<std::string> why_left_out(const Node& node, const ResourceFlavor& flavor, const Topology& topology) {
  for (const auto& [key, wanted] : flavor.node_labels) {
    const std::string* value = lookup(node.labels, key);
    if (value ? *value != wanted : !wanted.empty()) return formatted("lacks the label {}={}", key, wanted);
  }
  for (const std::string& key : topology.levels) {
    if (!node.labels.contains(key)) return formatted("lacks the label {}", key);
  }
  if (!node.ready) return "is not ready";
  if (node.unschedulable) return "is cordoned";
  return std::nullopt;
}

std::optional<std::string> path_in(const Node& node, const ResourceFlavor& flavor, const Topology& topology) {
  const auto has = [&](const auto& wanted) {
    const std::string* value = lookup(node.labels, wanted.first);
    return value ? *value == wanted.second : wanted.second.empty();
  };
  return std::ranges::all_of(flavor.node_labels, has) ? path_of(node, topology) : std::nullopt;
}

std::optional<std::string> path_of(const Node& node, const Topology& topology) {
  std::string path;
  for (const std::string& key : topology.levels) {
    const std::string* value = lookup(node.labels, key);
    if (!value) return std::nullopt;
    path += *value;
    path += path_separator;
  }
  path.pop_back();
  return path;
}

bool path_less(std::string_view a, std::string_view b) {
  return std::ranges::lexicographical_compare(
      a, b, [](char x, char y) { return x != y && (x == path_separator || (y != path_separator && x < y)); });
}

std::string_view path_prefix(std::string_view path, Level level) {
  auto end = path.find(path_separator);
  for (; level > 0 && end != std::string_view::npos; --level) end = path.find(path_separator, end + 1);
  return path.substr(0, end);
}

DomainTree::DomainTree(const Topology& topology, const ResourceFlavor& flavor, std::span<const NamedNode> nodes)
    : topology_(&topology) {
  collect_leaves(flavor, nodes);
  link_domains();
}

void DomainTree::collect_leaves(const ResourceFlavor& flavor, std::span<const NamedNode> nodes) {
  std::unordered_map<std::string, LeafId> by_identity(nodes.size());
  const auto collect = [&](NodeId id) {
    const Node& node = *nodes[id].node;
    auto path = path_in(node, flavor, *topology_);
    if (!path) return;
    const std::string& identity = topology_->host_level() ? *lookup(node.labels, hostname_label) : *path;
    const auto [known, is_new] = by_identity.try_emplace(identity, leaves_.size());
    if (is_new) leaves_.push_back({.path = std::move(*path), .nodes = {}, .is_usable = node.usable()});
    if (is_new || node.usable()) leaves_[known->second].nodes.push_back(id);
    has_one_node_in_each_leaf_ = has_one_node_in_each_leaf_ && is_new;
  };
  for (NodeId id = 0; id < nodes.size(); ++id) {
    if (nodes[id].node->usable()) collect(id);
  }
  for (NodeId id = 0; id < nodes.size() && topology_->host_level(); ++id) {
    if (!nodes[id].node->usable()) collect(id);
  }
  // Names usually follow the layout, and then there is nothing to move.
  if (!std::ranges::is_sorted(leaves_, path_less, &Leaf::path)) std::ranges::sort(leaves_, path_less, &Leaf::path);
}

void DomainTree::renumber_nodes(Renumbering change) {
  for (Leaf& leaf : leaves_) {
    for (NodeId& node : leaf.nodes) change.apply(node);
  }
}

LeafId DomainTree::insert(Leaf leaf) {
  const auto place = std::ranges::lower_bound(leaves_, leaf.path, path_less, &Leaf::path);
  const auto id = static_cast<LeafId>(place - leaves_.begin());
  leaves_.insert(place, std::move(leaf));
  link_domains();
  return id;
}

void DomainTree::erase(LeafId leaf) {
  leaves_.erase(leaves_.begin() + leaf);
  link_domains();
}

void DomainTree::link_domains() {
  domains_.clear();
  levels_.clear();
  std::vector<DomainId> ancestor(leaves_.size());
  for (Level level = 0; level < topology_->levels.size(); ++level) {
    const auto first = static_cast<DomainId>(domains_.size());
    std::optional<std::string_view> previous;
    for (LeafId leaf = 0; leaf < leaves_.size(); ++leaf) {
      const std::string_view prefix = path_prefix(leaves_[leaf].path, level);
      if (prefix != previous) {
        const auto id = static_cast<DomainId>(domains_.size());
        domains_.push_back({.parent = ancestor[leaf]});
        if (level > 0) {
          IdRange& siblings = domains_[ancestor[leaf]].children;
          siblings = {.first = siblings.size() == 0 ? id : siblings.first, .last = id + 1};
        }
      }
      previous = prefix;
      ancestor[leaf] = static_cast<DomainId>(domains_.size() - 1);
    }
    levels_.push_back({.first = first, .last = static_cast<DomainId>(domains_.size())});
  }
}

std::optional<Level> DomainTree::level_of(std::string_view key) const {
  const auto found = std::ranges::find(topology_->levels, key);
  if (found == topology_->levels.end()) return std::nullopt;
  return static_cast<Level>(found - topology_->levels.begin());
}

IdRange DomainTree::below(IdRange range, Level from, Level to) const {
  for (; from < to; ++from) range = {.first = children(range.first).first, .last = children(range.last - 1).last};
  return range;
}

IdRange DomainTree::leaves_in(DomainId domain, Level level) const {
  const IdRange range = below({.first = domain, .last = domain + 1}, level, leaf_level());
  return {.first = leaf_of(range.first), .last = leaf_of(range.last)};
}

IdRange DomainTree::leaves_under(std::string_view prefix) const {
  const auto level = static_cast<Level>(std::ranges::count(prefix, path_separator));
  const auto run = std::ranges::equal_range(leaves_, prefix, path_less,
                                            [level](const Leaf& leaf) { return path_prefix(leaf.path, level); });
  return {.first = static_cast<LeafId>(run.begin() - leaves_.begin()),
          .last = static_cast<LeafId>(run.end() - leaves_.begin())};
}

}  // namespace berth::engine
