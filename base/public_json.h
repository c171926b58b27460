#pragma once

// The members of the public types that go into JSON, under their own names. A new member needs only its name here.

#include <berth/access.h>
#include <berth/listings.h>
#include <berth/requests.h>

#include "base/described_json.h"
#include "base/vocabulary.h"

namespace berth {

BOOST_DESCRIBE_STRUCT(Name, (), (name, space))
BOOST_DESCRIBE_STRUCT(WorkloadRecord, (),
                      (name, uid, submitted_by, local_queue, cluster_queue, priority, state, reason, message,
                       created_at, admitted_at, finished_at, exit_code, evictions, attempts, pod_runs, array,
                       time_limit_seconds, run_seconds, gpus, nodes, id))
BOOST_DESCRIBE_STRUCT(PodId, (), (workload_uid, attempt, pod_set, rank, try_number))
BOOST_DESCRIBE_STRUCT(StepId, (), (workload_uid, number))

BOOST_DESCRIBE_STRUCT(PodUse, (), (cpu_seconds, peak_memory_bytes, gpu_utilisation, gpu_memory_bytes))
BOOST_DESCRIBE_STRUCT(StepRecord, (),
                      (id, pod, started_by, command, terminal, started_at, ended_at, exit_code, group, name, tasks,
                       cpus, overlaps, gpus, used))
BOOST_DESCRIBE_STRUCT(PodRecord, (),
                      (id, workload, node, domain, devices, state, exit_code, started_at, ended_at, used, requested_cpu,
                       requested_memory_bytes, task))
BOOST_DESCRIBE_STRUCT(EfficiencyRecord, (),
                      (name, pods, core_hours, used_core_hours, memory_gib_hours, peak_memory_gib_hours, gpu_hours,
                       used_gpu_hours))
BOOST_DESCRIBE_STRUCT(EventRecord, (), (seq, at, actor, kind, name, uid, action, reason, detail))
BOOST_DESCRIBE_STRUCT(Explanation::Holder, (), (workload, cluster_queue, amount))
BOOST_DESCRIBE_STRUCT(Explanation::Shortfall, (), (option, flavor, resource, needed, free, most, holders, holder_count))
BOOST_DESCRIBE_STRUCT(Explanation::Misfit, (),
                      (option, flavor, level, domain, room, needed, slice_size, when_empty, excluded, holders,
                       holder_count))
BOOST_DESCRIBE_STRUCT(Explanation, (),
                      (state, reason, summary, details, position, queue_length, shortfalls, misfits, would_preempt,
                       can_ever_fit, earliest_start, reserved))
BOOST_DESCRIBE_STRUCT(DryRunResult::Place, (), (pod_set, flavors, where, pods))
BOOST_DESCRIBE_STRUCT(DryRunResult::Start, (), (workload, cluster_queue, option, places, awaits_checks, after_stops))
BOOST_DESCRIBE_STRUCT(DryRunResult::Eviction, (), (workload, reason, message))
BOOST_DESCRIBE_STRUCT(DryRunResult::Wait, (), (workload, why))
BOOST_DESCRIBE_STRUCT(DryRunResult, (), (starts, evictions, moves, waiting, waits))
BOOST_DESCRIBE_STRUCT(File, (), (name, text))
BOOST_DESCRIBE_STRUCT(Apply, (),
                      (files, space, keep_status, force, dry_run, create_only, idempotency_key, sealed_environment))
BOOST_DESCRIBE_STRUCT(Delete, (), (files, space, kind, names, force))
BOOST_DESCRIBE_STRUCT(Applied::Change, (), (kind, name, action))
BOOST_DESCRIBE_STRUCT(Applied, (), (changes, warnings, outlook))
BOOST_DESCRIBE_STRUCT(Job::Slice, (), (level, size))
BOOST_DESCRIBE_STRUCT(Job::After, (), (name, on, each_task))
BOOST_DESCRIBE_STRUCT(Mount, (), (source, target, read_only, creates_source))
BOOST_DESCRIBE_STRUCT(Job, (),
                      (name, queue, command, image, directory, base_environment, environment_file, environment, pods,
                       resources, flavors, priority, time_limit_seconds, grace_seconds, required_level, preferred_level,
                       slices, name_stem, script, retries, after, array, array_limit, output_file, error_file, attended,
                       dry_run, idempotency_key, umask, limits, sealed_environment, requeue, warning_signal, held,
                       not_before, exclusive, spread, nodes, excluded_nodes, labels, once, interaction))
struct RestOfJob : Job {};
template <>
struct MoreMembers<Job> {
  using Rest = RestOfJob;
};
BOOST_DESCRIBE_STRUCT(RestOfJob, (),
                      (title, account, comment, after_any_one, singleton, waits_in_vain, starts_afresh, warns_steps,
                       must_fit, least_pods, node_labels, input_file, truncates_output, fallback_directory, slurm,
                       notes, reservation, notify, notify_on, mounts))
BOOST_DESCRIBE_STRUCT(Submitted, (), (name, workload, warnings, outlook, step, id))
BOOST_DESCRIBE_STRUCT(Query, (), (kind, name, space, selector, user, mine, states, queue, active, indexes))
BOOST_DESCRIBE_STRUCT(Control, (), (action, workloads, priority, force, selections, signal, target, step_group))
BOOST_DESCRIBE_STRUCT(Retry, (), (selections, resources, time_limit_seconds, priority, held))
BOOST_DESCRIBE_STRUCT(Amend, (),
                      (selections, title, account, comment, requeue, array_limit, time_limit_seconds, queue, not_before,
                       after, after_any_one, singleton))
BOOST_DESCRIBE_STRUCT(NewSteps::Share, (), (rank, tasks, cpus, gpus))
BOOST_DESCRIBE_STRUCT(NewSteps, (),
                      (workload, pod_set, rank, all_ranks, command, terminal, idempotency_key, name, shares, overlaps))
BOOST_DESCRIBE_STRUCT(StepQuery, (), (workload_uid, only_open))
BOOST_DESCRIBE_STRUCT(JobQuery, (), (space, ids, users, titles, active, since, until, with_steps, with_script))
BOOST_DESCRIBE_STRUCT(JobRecord::Awaited, (), (id, array_index, on, never))
BOOST_DESCRIBE_STRUCT(JobRecord, (),
                      (workload, array_index, array_id, array_limit, title, account, comment, priority_class, deleted,
                       held_by_admin, cancelled_by, pods, cpu_millis, memory_bytes, gpus, exclusive, requeue,
                       not_before, awaited, after_any_one, awaits_namesakes, notes, runs, has_script, command, script,
                       directory, input_file, output_file, error_file, steps, reservation))
BOOST_DESCRIBE_STRUCT(InventoryQuery, (), (space, with_nodes))
BOOST_DESCRIBE_STRUCT(Inventory::Queue, (),
                      (name, is_default, is_open, default_time_limit_seconds, maximum_time_limit_seconds, flavors,
                       resources, levels))
BOOST_DESCRIBE_STRUCT(Inventory::Node, (), (name, labels, is_ready, is_cordoned, capacity, used, queues, reason))
BOOST_DESCRIBE_STRUCT(Inventory::Reservation, (), (name, from, until, nodes, users, reason))
BOOST_DESCRIBE_STRUCT(Inventory, (), (queues, nodes, priority_classes, reservations))
BOOST_DESCRIBE_STRUCT(Report, (), (workload, event, exit_code))
BOOST_DESCRIBE_STRUCT(CheckAnswer, (), (workload, check, verdict, option, message, requeue_after_seconds))
BOOST_DESCRIBE_STRUCT(NodeControl, (), (action, nodes, dry_run, force, reason))
BOOST_DESCRIBE_STRUCT(Prune, (), (before, dry_run))
BOOST_DESCRIBE_STRUCT(Pruned, (), (workloads, more, warnings))
BOOST_DESCRIBE_STRUCT(Cycle, (), (rounds))
BOOST_DESCRIBE_STRUCT(CycleReport, (),
                      (rounds, reserved, evicted, repaired, bound, settled, next_cycle_ms, load_ms, decide_ms,
                       commit_ms))

BOOST_DESCRIBE_STRUCT(EventQuery, (), (kind, name, space, most))
BOOST_DESCRIBE_STRUCT(UsageQuery, (), (by_user, since, until, by_account))
BOOST_DESCRIBE_STRUCT(UsageRecord, (), (name, workloads, core_hours, gpu_hours))
BOOST_DESCRIBE_STRUCT(Use, (), (resource, used, capacity, free))
BOOST_DESCRIBE_STRUCT(Top::Queue, (), (name, cohort, pending, admitted, uses))
BOOST_DESCRIBE_STRUCT(Top::Domain, (), (flavor, level, path, uses))
BOOST_DESCRIBE_STRUCT(Top, (), (queues, domains))
BOOST_DESCRIBE_STRUCT(Standings::Limit, (), (resource, held, most))
BOOST_DESCRIBE_STRUCT(Standings::User, (),
                      (user, cluster_queue, running, max_running, submitted, max_submitted, resources, score))
BOOST_DESCRIBE_STRUCT(Standings::Balance, (),
                      (budget, user, resource, hours, spent, committed, left, from, until, users))
BOOST_DESCRIBE_STRUCT(Standings, (), (users, budgets))
BOOST_DESCRIBE_STRUCT(PassedOverQuery, (), (ids))
BOOST_DESCRIBE_STRUCT(PassedOver, (), (reason, resource, ids))
BOOST_DESCRIBE_STRUCT(LogQuery, (),
                      (workload_uid, attempt, pod_set, rank, with_prefix, flush, offsets, tail, failed, label,
                       first_rank, only_errors))
BOOST_DESCRIBE_STRUCT(LogBatch, (), (output, errors, offsets, more, finished, turns))
BOOST_DESCRIBE_STRUCT(Access, (), (user, role, namespaces, max_priority))
BOOST_DESCRIBE_STRUCT(NewToken, (), (access, expires_in_seconds, with_address))
BOOST_DESCRIBE_STRUCT(Token, (), (id, access, created_by, created_at, expires_at, secret, warning, server, certificate))

}  // namespace berth
