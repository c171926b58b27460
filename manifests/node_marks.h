#pragma once

// What `cordon` and `drain` write into a Node's document. An annotation sets that apart from what the user wrote.

#include "manifests/documents.h"

namespace berth::manifests {

enum class NodeMark : std::uint8_t { None, Cordoned, Drained };

/// Cordoning a drained node leaves it drained. Without a reason, an earlier one stays.
void mark_node(Json& node, NodeMark mark, const std::string& reason = "");

/// Empty if none was given.
std::string reason_for_mark(const Json& node);

/// Carries the mark over to a newly applied document, unless that says `unschedulable` itself.
void keep_node_mark(const Json& stored, Json& applied);

}  // namespace berth::manifests
