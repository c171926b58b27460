#include "executors/nomad/remote_pod.h"

#include <berth/descriptor.h>

#include "executors/nomad/job.h"

namespace berth::nomad {
namespace {

using namespace std::chrono_literals;
using Phase = Allocation::Phase;

constexpr auto longest_placement = 30s;

/// An allocation that was being planned when its job was deleted can still appear.
constexpr auto longest_planning = 2s;

PodEvent event_now(const PodId& pod, PodEvent::Kind kind, std::optional<int> exit_code = std::nullopt) {
  return {pod, kind, std::chrono::system_clock::now(), exit_code};
}

}  // namespace

void RemotePod::advance(std::vector<PodEvent>& events) {
  if (stop_wanted_) delete_job();
  const Allocation* allocation = cluster_.allocation(id_);
  if (allocation && allocation->started_at && !std::exchange(started_, true)) {
    events.push_back({id_, PodEvent::Kind::Started, *allocation->started_at});
  }
  if (auto end = allocation ? outcome_of(*allocation) : await_allocation()) {
    events.push_back(std::move(*end));
    over_ = true;
  }
}

void RemotePod::delete_job() {
  if (deleted_) return;
  api_.call("DELETE", {"job", job_id(id_)});
  deleted_ = true;
  restart_clock();
}

std::optional<PodEvent> RemotePod::await_allocation() {
  const auto waited = Steady::now() - waiting_since_;
  if (deleted_) {
    if (waited < longest_planning) return std::nullopt;
    return event_now(id_, stop_wanted_ ? PodEvent::Kind::Exited : PodEvent::Kind::Lost);
  }
  if (started_ || launch_->started_before) {
    delete_job();
  } else if (!registered_) {
    return register_job();
  } else if (waited > longest_placement) {
    delete_job();
    append_to_log("stderr", "berth: Nomad found no room for this pod on " + launch_->node + "\n");
  }
  return std::nullopt;
}

std::optional<PodEvent> RemotePod::register_job() {
  Json request;
  try {
    request = registration(*launch_, cluster_, settings_.driver);
  } catch (const Error& error) {
    return fail(error.what());
  }
  // Nomad answers 500 for a job that exists, for one that is invalid, and for having no leader.
  const http::Response response = api_.send("POST", {"jobs"}, {}, request);
  const auto says = [&](const char* words) { return response.body.find(words) != std::string::npos; };
  if (response.status != 200 && !says("job already exists")) {
    const bool is_invalid = response.status == 400 || says("error occurred") || says("errors occurred");
    if (!is_invalid && Steady::now() - waiting_since_ < longest_placement) return std::nullopt;
    if (!is_invalid) delete_job();
    return fail("Nomad refused this pod: " + response.body);
  }
  registered_ = true;
  restart_clock();
  return std::nullopt;
}

std::optional<PodEvent> RemotePod::outcome_of(const Allocation& allocation) {
  // Nothing more will be heard from a dead client. With its job deleted, it kills the task if it returns.
  if (allocation.phase == Phase::OutOfTouch && deleted_)
    return event_now(id_, stop_wanted_ ? PodEvent::Kind::Exited : PodEvent::Kind::Lost);
  if (allocation.phase != Phase::Ended) return std::nullopt;
  if (!allocation.exit_code && !allocation.interrupted) return fail(allocation.failure);
  try {
    for (const char* stream : {"stdout", "stderr"}) copy_log(allocation, stream);
  } catch (const Error& error) {
    if (++failed_log_reads_ < 3) return std::nullopt;
    append_to_log("stderr", std::string("berth: the end of the output may be missing: ") + error.what() + "\n");
  }
  if (allocation.interrupted && !stop_wanted_ && allocation.exit_code != 0) {
    delete_job();
    return event_now(id_, PodEvent::Kind::Lost);
  }
  return PodEvent{id_, PodEvent::Kind::Exited, allocation.ended_at.value_or(std::chrono::system_clock::now()),
                  allocation.exit_code, allocation.out_of_memory};
}

PodEvent RemotePod::fail(const std::string& why) {
  append_to_log("stderr", "berth: " + why + "\n");
  return event_now(id_, PodEvent::Kind::Exited, 127);
}

void RemotePod::glance_at_logs() {
  const Allocation* allocation = cluster_.allocation(id_);
  if (!allocation || allocation->phase != Phase::Running || Steady::now() < next_glance_) return;
  try {
    for (const char* stream : {"stdout", "stderr"}) {
      if (copy_log(*allocation, stream)) last_output_ = Steady::now();
    }
    next_glance_ = Steady::now() + std::min<Steady::duration>((Steady::now() - last_output_) / 4, 10s);
  } catch (const Error&) {
    // Its client may be away. What is missed now is copied later.
    next_glance_ = Steady::now() + 10s;
  }
}

std::filesystem::path RemotePod::log_path(const std::string& stream) const {
  return settings_.pods_folder / id_.workload_uid / pod_folder_name(id_) / stream;
}

/// The copy's size is the offset to go on from, also after a restart.
bool RemotePod::copy_log(const Allocation& allocation, const std::string& stream) {
  std::error_code missing;
  const auto size = std::filesystem::file_size(log_path(stream), missing);
  const auto offset = static_cast<std::int64_t>(missing ? 0 : size);
  const std::int64_t limit = std::min(settings_.log_limit_bytes, most_log_bytes);
  if (offset > limit || !allocation.started_at) return false;
  const http::Response response = api_.send(
      "GET", {"client", "fs", "logs", allocation.id},
      {{"task", "main"}, {"type", stream}, {"plain", "true"}, {"origin", "start"}, {"offset", std::to_string(offset)}});
  if (response.status != 200) api_.fail(response);
  if (response.body.empty()) return false;
  append_to_log(stream, std::string_view(response.body).substr(0, static_cast<std::size_t>(limit - offset)));
  if (std::ssize(response.body) > limit - offset) append_to_log(stream, "\nberth: " + log_limit_notice(limit) + "\n");
  return true;
}

/// A full disk costs output, and must not cost the job.
void RemotePod::append_to_log(const std::string& stream, std::string_view text) const {
  std::error_code ignored;
  std::filesystem::create_directories(log_path(stream).parent_path(), ignored);
  const Descriptor file(open(log_path(stream).c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  std::ignore = write(file.get(), text.data(), text.size());
}

}  // namespace berth::nomad
