#pragma once

// What `cordon` and `drain` write into a Node's document. An annotation sets that apart from what the user wrote.

#include "manifests/documents.h"

namespace berth::manifests {

enum class NodeMark : std::uint8_t { None, Cordoned, Drained };

/// Cordoning a drained node leaves it drained. Without a reason, an earlier one stays. None lifts all marks.
void mark_node(Json& node, NodeMark mark, const std::string& reason = "");

/// Cordons it for a hook of a pod. If it has a mark that only an admin can lift, that stays with its reason.
void cordon_node_once(Json& node, const std::string& reason);

/// The mark of a NodeHealth hook, which lies over any other. None lifts only that, and leaves what lay below.
void set_health_mark(Json& node, const std::string& hook, NodeMark mark, const std::string& reason);

/// Empty if none was given.
std::string reason_for_mark(const Json& node);

/// Carries the mark over to a newly applied document, unless that says `unschedulable` itself.
void keep_node_mark(const Json& stored, Json& applied);

}  // namespace berth::manifests
