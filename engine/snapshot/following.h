#pragma once

// The ways in which a snapshot follows a change to an object, short of being built anew.

#include <cstdint>

namespace berth::engine {

enum class Following : std::uint8_t {
  Directly,     ///< No id changes, and no workload has to move.
  ByAttaching,  ///< The workloads of the queues or of the node that it concerns are detached meanwhile.
};

}  // namespace berth::engine
