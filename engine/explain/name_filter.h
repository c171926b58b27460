#pragma once

// Keeps an explanation from naming what its reader may not see.

#include <berth/explanation.h>

#include <functional>

#include "engine/model/workload.h"

namespace berth::engine {

/// Names workloads for somebody who may not see every namespace. An explanation names none in any other way.
struct NameFilter {
  std::function<bool(const std::string& space)> sees;

  [[nodiscard]] std::string name_of(const Workload& workload) const {
    return sees(workload.name.space) ? workload.name.text() : hidden_workload;
  }
};

}  // namespace berth::engine
