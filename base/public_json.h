#pragma once

// The JSON form of the public types. A key that is left out keeps its default.

#include <berth/access.h>
#include <berth/error.h>
#include <berth/requests.h>

#include <nlohmann/json.hpp>

#include "base/enum_names.h"
#include "base/json.h"
#include "base/optional_json.h"

namespace berth {

/// The JSON Schema of a type. Structs and enums get overloads of their own below.
template <class Value>
nlohmann::json schema_of(const Value* /*type*/) {
  if constexpr (std::is_same_v<Value, std::string>) {
    return {{"type", "string"}};
  } else if constexpr (std::is_same_v<Value, int>) {
    return {{"type", "integer"},
            {"minimum", std::numeric_limits<int>::min()},
            {"maximum", std::numeric_limits<int>::max()}};
  } else if constexpr (std::is_arithmetic_v<Value>) {
    return {{"type", std::is_same_v<Value, bool> ? "boolean" : std::is_integral_v<Value> ? "integer" : "number"}};
  } else if constexpr (requires { typename Value::mapped_type; }) {
    return {{"type", "object"},
            {"additionalProperties", schema_of(static_cast<const typename Value::mapped_type*>(nullptr))}};
  } else if constexpr (requires { typename Value::second_type; }) {
    return {{"type", "array"},
            {"prefixItems",
             {schema_of(static_cast<const typename Value::first_type*>(nullptr)),
              schema_of(static_cast<const typename Value::second_type*>(nullptr))}}};
  } else if constexpr (requires { typename Value::iterator; }) {
    return {{"type", "array"}, {"items", schema_of(static_cast<const typename Value::value_type*>(nullptr))}};
  } else {
    nlohmann::json schema = schema_of(static_cast<const typename Value::value_type*>(nullptr));
    schema["type"] = {schema["type"], "null"};
    return schema;
  }
}

/// As the enumerators' names. Any other word is refused.
#define BERTH_JSON_ENUM(Enum, ...)                                                                            \
  inline nlohmann::json schema_of(const Enum*) { return {{"type", "string"}, {"enum", named(__VA_ARGS__)}}; } \
  inline void to_json(nlohmann::json& out, Enum value) {                                                      \
    out = named(__VA_ARGS__).at(static_cast<std::size_t>(value));                                             \
  }                                                                                                           \
  inline void from_json(const nlohmann::json& in, Enum& value) {                                              \
    constexpr auto names = named(__VA_ARGS__);                                                                \
    const auto* found = std::ranges::find(names, in.get<std::string>());                                      \
    if (found == names.end()) throw Error(Error::Code::Invalid, in.dump() + " is not one of " #__VA_ARGS__);  \
    value = static_cast<Enum>(found - names.begin());                                                         \
  }
BERTH_JSON_ENUM(Role, "none", "viewer", "submitter", "launcher", "admin")
BERTH_JSON_ENUM(Control::Action, "Cancel", "Hold", "Release", "SetPriority")
BERTH_JSON_ENUM(Job::After::On, "Success", "Any", "Failure")
BERTH_JSON_ENUM(NodeControl::Action, "Cordon", "Drain", "Uncordon")
BERTH_JSON_ENUM(Report::Event, "Started", "Stopped", "Succeeded", "Failed")
BERTH_JSON_ENUM(CheckAnswer::Verdict, "Pending", "Ready", "Retry", "Rejected")
#undef BERTH_JSON_ENUM

#define BERTH_JSON_PROPERTY(member) \
  properties[#member] = schema_of(static_cast<const decltype(Described::member)*>(nullptr));
#define BERTH_JSON(Type, ...)                                                   \
  NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Type, __VA_ARGS__)            \
  inline nlohmann::json schema_of(const Type*) {                                \
    using Described = Type;                                                     \
    nlohmann::json properties;                                                  \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(BERTH_JSON_PROPERTY, __VA_ARGS__)) \
    return {{"type", "object"}, {"properties", std::move(properties)}};         \
  }
BERTH_JSON(Name, name, space)
BERTH_JSON(WorkloadRecord, name, uid, submitted_by, local_queue, cluster_queue, priority, state, reason, message,
           created_at, admitted_at, finished_at, exit_code, evictions, attempts, pod_runs, array)
BERTH_JSON(PodId, workload_uid, attempt, pod_set, rank, try_number)
BERTH_JSON(PodRecord, id, workload, node, domain, devices, state, exit_code, started_at, ended_at)
BERTH_JSON(EventRecord, seq, at, actor, kind, name, uid, action, reason, detail)
BERTH_JSON(Explanation::Holder, workload, cluster_queue, amount)
BERTH_JSON(Explanation::Shortfall, option, flavor, resource, needed, free, most, holders, holder_count)
BERTH_JSON(Explanation::Misfit, option, flavor, level, domain, room, needed, slice_size, when_empty, excluded, holders,
           holder_count)
BERTH_JSON(Explanation, state, reason, summary, details, position, queue_length, shortfalls, misfits, would_preempt,
           can_ever_fit, earliest_start, reserved)
BERTH_JSON(DryRunResult::Place, pod_set, flavors, where, pods)
BERTH_JSON(DryRunResult::Start, workload, cluster_queue, option, places, awaits_checks, after_stops)
BERTH_JSON(DryRunResult::Eviction, workload, reason, message)
BERTH_JSON(DryRunResult::Wait, workload, why)
BERTH_JSON(DryRunResult, starts, evictions, moves, waiting, waits)
BERTH_JSON(File, name, text)
BERTH_JSON(Apply, files, space, keep_status, force, dry_run, create_only, idempotency_key)
BERTH_JSON(Delete, files, space, kind, names, force)
BERTH_JSON(Applied::Change, kind, name, action)
BERTH_JSON(Applied, changes, warnings, outlook)
BERTH_JSON(Job::Slice, level, size)
BERTH_JSON(Job::After, name, on)
BERTH_JSON(Job, name, queue, command, image, directory, base_environment, environment_file, environment, pods,
           resources, flavors, priority, time_limit_seconds, grace_seconds, required_level, preferred_level, slices,
           name_stem, script, retries, after, array, array_limit, output_file, error_file, attended, dry_run,
           idempotency_key, umask, limits)
BERTH_JSON(Submitted, name, workload, warnings, outlook)
BERTH_JSON(Control, action, workloads, priority, force)
BERTH_JSON(Report, workload, event, exit_code)
BERTH_JSON(CheckAnswer, workload, check, verdict, option, message, requeue_after_seconds)
BERTH_JSON(NodeControl, action, nodes, dry_run, force)
BERTH_JSON(Prune, before, dry_run)
BERTH_JSON(Pruned, workloads, more, warnings)
BERTH_JSON(Cycle, rounds)
BERTH_JSON(CycleReport, rounds, reserved, evicted, repaired, bound, settled, next_cycle_ms, load_ms, decide_ms,
           commit_ms)
BERTH_JSON(Query, kind, name, space, selector)
BERTH_JSON(EventQuery, kind, name, space, most)
BERTH_JSON(UsageQuery, by_user, since, until)
BERTH_JSON(UsageRecord, name, workloads, core_hours, gpu_hours)
BERTH_JSON(Use, resource, used, capacity, free)
BERTH_JSON(Top::Queue, name, cohort, pending, admitted, uses)
BERTH_JSON(Top::Domain, flavor, level, path, uses)
BERTH_JSON(Top, queues, domains)

BERTH_JSON(LogQuery, workload_uid, attempt, pod_set, rank, with_prefix, flush, offsets)
BERTH_JSON(LogBatch, output, errors, offsets, more, finished)
BERTH_JSON(Access, user, role, namespaces, max_priority)
BERTH_JSON(NewToken, access, expires_in_seconds)
BERTH_JSON(Token, id, access, created_by, created_at, expires_at, secret, warning)
#undef BERTH_JSON
#undef BERTH_JSON_PROPERTY

}  // namespace berth
