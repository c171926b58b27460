#pragma once

// The verbs whose answers grow with the site, in a form that gives them piece by piece.

#include <functional>

#include "api/operations/operations.h"

namespace berth::api {

template <class Piece>
using Sink = std::function<void(Piece)>;

void list_workloads(SiteStore& store, const Caller& caller, const Query& query, const Sink<WorkloadRecord>& take);
void list_jobs(SiteStore& store, const Caller& caller, const JobQuery& query, const Sink<JobRecord>& take);
void list_events(SiteStore& store, const Caller& caller, const EventQuery& query, const Sink<EventRecord>& take);
void list_pods(SiteStore& store, const Caller& caller, const std::string& workload_uid, const Sink<PodRecord>& take);

/// The text of get().
void write_objects(SiteStore& store, const Caller& caller, const Query& query, const Sink<std::string_view>& take);
/// The text of export_all().
void write_everything(SiteStore& store, const Caller& caller, const Sink<std::string_view>& take);

}  // namespace berth::api
