#pragma once

// A workload's conditions as one column: a line for each, with its type, status, time, reason and message between
// tabs. In the last two, \t, \n and \\ stand for those characters. Nobody filters on conditions, and as rows of their
// own they cost a third of each commit.

#include "engine/model/conditions.h"

namespace berth::storage {

std::string write_conditions(const engine::Conditions& conditions);

/// Throws std::exception for other text.
engine::Conditions read_conditions(std::string_view text);

}  // namespace berth::storage
