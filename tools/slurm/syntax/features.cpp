#include "tools/slurm/syntax/features.h"

#include <set>

#include "base/text.h"
#include "tools/slurm/syntax/values.h"

namespace berth::slurm {
namespace {

constexpr std::size_t most_label_sets = 256;

[[noreturn]] void refuse_feature(std::string_view why) {
  throw Refusal(formatted("Invalid feature specification: {}", why));
}

std::string last_part(const std::string& key) { return key.substr(key.rfind('/') + 1); }

LabelSets labels_where(const std::vector<Inventory::Node>& nodes, const auto& matches) {
  std::set<Inventory::Labels> found;
  for (const Inventory::Node& node : nodes) {
    for (const auto& label : node.labels) {
      if (matches(label.first, label.second)) found.insert({label});
    }
  }
  return {found.begin(), found.end()};
}

}  // namespace

LabelSets Features::of_name(const std::string& name) const {
  const std::string plain = object_name(name);
  if (const Inventory::Labels* flavor = lookup(queue_.flavors, plain); flavor && !flavor->empty()) return {*flavor};
  return labels_where(nodes_, [&](const std::string& key, const std::string& value) {
    return name == cat(key, '=', value) || plain == object_name(value == "true" ? last_part(key) : value);
  });
}

LabelSets Features::of_gpu_type(const std::string& type) const {
  if (LabelSets named = of_name(type); !named.empty()) return named;
  const std::string word = cat('-', object_name(type), '-');
  return labels_where(nodes_, [&](const std::string& key, const std::string& value) {
    return (key.find("gpu") != std::string::npos || key.find("accelerator") != std::string::npos) &&
           cat('-', object_name(value), '-').find(word) != std::string::npos;
  });
}

/// From left to right, as Slurm does.
LabelSets Features::read_expression(std::string_view& text, int depth) const {
  if (depth > 16) refuse_feature("it nests too deeply");
  LabelSets result;
  for (char joint = '|';; text.remove_prefix(1)) {
    LabelSets next;
    if (text.starts_with('(')) {
      text.remove_prefix(1);
      next = read_expression(text, depth + 1);
      if (!text.starts_with(')')) refuse_feature("a parenthesis is not closed");
      text.remove_prefix(1);
    } else {
      const std::string name(text.substr(0, text.find_first_of("&,|()")));
      text.remove_prefix(name.size());
      next = of_name(name);
      if (next.empty())
        refuse_feature(formatted("no node has the label, and the partition has no flavor, \"{}\"", name));
    }
    if (joint == '|') result.insert(result.end(), next.begin(), next.end());
    result = both(result, joint == '|' ? LabelSets(1) : next);
    if (text.empty() || text[0] == ')' || text[0] == '(') return result;
    joint = text[0];
  }
}

LabelSets Features::of_constraint(std::string_view text) const {
  if (text.find_first_of("[]*") != std::string_view::npos)
    refuse_feature("berth takes no brackets and no counts in --constraint");
  LabelSets sets = read_expression(text, 0);
  if (!text.empty()) refuse_feature("a parenthesis is out of place");
  return sets;
}

LabelSets both(const LabelSets& one, const LabelSets& other) {
  if (one.size() * other.size() > most_label_sets) refuse_feature("it has too many alternatives");
  LabelSets sets;
  for (const Inventory::Labels& first : one) {
    for (const Inventory::Labels& second : other) {
      Inventory::Labels all = first;
      all.insert(second.begin(), second.end());
      if (std::ranges::includes(all, second)) sets.push_back(std::move(all));
    }
  }
  return sets;
}

bool has_one_of(const Inventory::Node& node, const LabelSets& sets) {
  return std::ranges::any_of(
      sets, [&](const Inventory::Labels& labels) { return std::ranges::includes(node.labels, labels); });
}

Words features_of(const Inventory::Node& node) {
  Words names;
  for (const auto& [key, value] : node.labels) {
    if (key.starts_with(feature_prefix)) names.push_back(last_part(key));
  }
  return names;
}

}  // namespace berth::slurm
