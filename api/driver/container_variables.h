#pragma once

// The values of a container's `env` and `envFrom`, at the moment that its pod is started.

#include <berth/executor.h>

#include "engine/model/site.h"

namespace berth::api {

struct PodPlace {
  const engine::Objects& objects;
  const engine::Workload& workload;
  const engine::Pod& pod;
  const Executor* executor = nullptr;

  [[nodiscard]] std::string address_of(const std::string& node) const {
    return executor ? executor->address_of(node) : node;
  }
};

/// With berth's `own`, which go over them.
Environment variables_of(const engine::Container& container, const PodPlace& place, const Environment& own);

/// As in Kubernetes: $(NAME) gives the variable, $$ gives $, and an unknown name stays as it is.
std::string expand_variables(std::string_view text, const Environment& variables);

}  // namespace berth::api
