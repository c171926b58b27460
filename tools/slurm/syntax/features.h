#pragma once

// Slurm's features and types of GPU, as the labels of nodes and the flavors of a queue.

#include <berth/listings.h>

#include "tools/slurm/syntax/options.h"

namespace berth::slurm {

/// A node has to have all labels of one of them. With none, no node will do.
using LabelSets = std::vector<Inventory::Labels>;

/// Those of `berth slurm convert`. Any label whose value is "true" is a feature under the end of its key.
inline constexpr std::string_view feature_prefix = "feature.berth/";
inline constexpr std::string_view gpu_type_label = "berth/gpu-type";

class Features {
 public:
  Features(const Inventory::Queue& queue, const std::vector<Inventory::Node>& nodes) : queue_(queue), nodes_(nodes) {}

  /// Of names joined by & and |, with parentheses. A name is a flavor, a label's value, the key of a label that is
  /// "true", or KEY=VALUE. Throws Refusal.
  [[nodiscard]] LabelSets of_constraint(std::string_view text) const;

  /// As a name in a constraint, or one word of a label about GPUs, as a100 is of NVIDIA-A100-SXM4.
  [[nodiscard]] LabelSets of_gpu_type(const std::string& type) const;

 private:
  [[nodiscard]] LabelSets of_name(const std::string& name) const;
  LabelSets read_expression(std::string_view& text, int depth) const;

  const Inventory::Queue& queue_;
  const std::vector<Inventory::Node>& nodes_;
};

/// What has to hold of a node that satisfies both. Throws Refusal if that is too intricate.
LabelSets both(const LabelSets& one, const LabelSets& other);

bool has_one_of(const Inventory::Node& node, const LabelSets& sets);

/// The names that are to be shown for it.
Words features_of(const Inventory::Node& node);

}  // namespace berth::slurm
