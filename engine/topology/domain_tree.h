#pragma once

// Blocks, racks and hosts as a tree of numbers.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/model/objects.h"

namespace berth::engine {

using NodeId = std::uint32_t;
using DomainId = std::uint32_t;
using LeafId = std::uint32_t;
using Level = std::size_t;

/// Nodes are numbered in order of name.
struct NamedNode {
  const std::string* name = nullptr;
  const Node* node = nullptr;
};

/// The ids from `first` up to, but not including, `last`.
struct IdRange {
  std::uint32_t first = 0;
  std::uint32_t last = 0;

  [[nodiscard]] std::size_t size() const { return last - first; }
  void append_to(std::vector<std::uint32_t>& ids) const;
  [[nodiscard]] std::vector<std::uint32_t> ids() const;
};

/// An id comes or goes, which moves the later ones.
struct Renumbering {
  std::uint32_t id = 0;
  bool comes = false;

  /// For an id that was there before, and stays.
  void apply(std::uint32_t& other) const { other = other < id ? other : comes ? other + 1 : other - 1; }
};

/// Why a node takes no part in a flavor's tree, as in "lacks the label dc/rack"; nothing if it does take part.
std::optional<std::string> why_left_out(const Node& node, const ResourceFlavor& flavor, const Topology& topology);

/// The path that a node has in a flavor's tree while it is usable.
std::optional<std::string> path_in(const Node& node, const ResourceFlavor& flavor, const Topology& topology);

/// The node's label values for the levels; nothing if it lacks one.
std::optional<std::string> path_of(const Node& node, const Topology& topology);

/// Compares element by element, which comparing the joined texts would not.
bool path_less(std::string_view a, std::string_view b);

/// The path of the leaf's ancestor at a level.
std::string_view path_prefix(std::string_view path, Level level);

/// The domains of one topology flavor. They are numbered level by level from the top, and in path order within a
/// level, so comparing ids compares paths, and the children of a domain, or of a run of domains, are a run of ids.
class DomainTree {
 public:
  struct Leaf {
    std::string path;
    std::vector<NodeId> nodes;  ///< On a host, the first one's labels and taints stand for all.

    /// A host none of whose nodes is usable keeps its leaf, and takes no pods. So a cordon changes no id.
    bool is_usable = true;
  };

  DomainTree(const Topology& topology, const ResourceFlavor& flavor, std::span<const NamedNode> nodes);

  [[nodiscard]] const Topology& topology() const { return *topology_; }
  [[nodiscard]] std::optional<Level> level_of(std::string_view key) const;
  [[nodiscard]] Level leaf_level() const { return levels_.size() - 1; }
  [[nodiscard]] std::size_t size() const { return domains_.size(); }

  [[nodiscard]] IdRange domains(Level level) const { return levels_[level]; }
  [[nodiscard]] DomainId parent(DomainId domain) const { return domains_[domain].parent; }
  [[nodiscard]] IdRange children(DomainId domain) const { return domains_[domain].children; }

  /// The domains of level `to` that lie in `range`, which is of level `from`.
  [[nodiscard]] IdRange below(IdRange range, Level from, Level to) const;
  [[nodiscard]] IdRange leaves_in(DomainId domain, Level level) const;

  [[nodiscard]] const std::vector<Leaf>& leaves() const { return leaves_; }
  void renumber_nodes(Renumbering change);
  LeafId insert(Leaf leaf);
  void erase(LeafId leaf);
  void set_usable(LeafId leaf, bool is_usable) { leaves_[leaf].is_usable = is_usable; }
  [[nodiscard]] bool has_one_node_in_each_leaf() const { return has_one_node_in_each_leaf_; }
  [[nodiscard]] DomainId domain_of(LeafId leaf) const { return levels_.back().first + leaf; }
  [[nodiscard]] LeafId leaf_of(DomainId domain) const { return domain - levels_.back().first; }

  /// The leaves whose path is `prefix` or continues it.
  [[nodiscard]] IdRange leaves_under(std::string_view prefix) const;

 private:
  struct Domain {
    DomainId parent = 0;
    IdRange children;
  };

  void collect_leaves(const ResourceFlavor& flavor, std::span<const NamedNode> nodes);
  void link_domains();

  const Topology* topology_;
  std::vector<Leaf> leaves_;
  std::vector<Domain> domains_;
  std::vector<IdRange> levels_;
  bool has_one_node_in_each_leaf_ = true;
};

}  // namespace berth::engine
