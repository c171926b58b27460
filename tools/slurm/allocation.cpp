#include "tools/slurm/allocation.h"

#include <csignal>
#include <thread>

#include "base/host_list.h"
#include "tools/berth/job_site.h"
#include "tools/berth/watch.h"
#include "tools/slurm/syntax/formats.h"

namespace berth::slurm {

Allocation::Allocation(Context& context, const Options& options, const std::string& title, bool outlives_this_process)
    : context_(context) {
  context.session().check_server_could_start();
  submitted_ = context.submit(options, [&](Job& job) {
    if (job.title.empty()) job.title = title;
    job.attended = true;
    job.requeue = false;
    job.waits_in_vain = false;
    job.interaction = outlives_this_process ? Interaction::None : Interaction::Input;
    job.command = outlives_this_process ? Words{"/bin/sleep", "2000000000"}
                                        : Words{"/bin/sh", "-c", "read -r status; exit ${status:-1}"};
  });
  if (submitted_.step) hold_on();
}

void Allocation::hold_on() {
  std::tie(reading_end_, writing_end_) = make_pipe();
  StepOptions options = context_.session().step_options();
  options.input = reading_end_.get();
  options.write = [](StepStream, std::string_view) { return true; };
  command_ = attach_step(submitted_.step.value(), std::move(options));
  // Signals are for the main thread.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  command_end_ = std::async(std::launch::async, [this] { command_->wait(); });
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

Allocation::~Allocation() {
  if (command_) command_->leave();
}

JobView Allocation::await(const Options& options) {
  const auto patience = patience_in(options);
  const Time asked_at = wall_time();
  const auto news = [&](const std::string& text) {
    if (!options.has("quiet")) context_.tell(formatted("job {} {}", id(), text));
  };
  for (bool has_waited = false;;) {
    JobView job(context_.jobs({.ids = {id()}}).at(0));
    if (job.has_ended())
      throw Refusal(
          formatted("Job allocation {} has been revoked: {} {}", id(), job.workload().reason, job.workload().message));
    if (state_of(job.workload()) == WorkloadState::Running) {
      if (has_waited) news("has been allocated resources");
      return job;
    }
    const bool is_queued = state_of(job.workload()) < WorkloadState::Admitted;
    if (is_queued && patience && wall_time() >= asked_at + *patience) {
      context_.control({.action = Control::Action::Cancel, .workloads = {submitted_.name}});
      throw Refusal("Unable to allocate resources: Requested nodes are busy");
    }
    if (is_queued && !std::exchange(has_waited, true)) news("queued and waiting for resources");
    context_.session().ensure_server();
    if (is_queued && patience)
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    else
      context_.session().call([&](Client& client) { client.await_change(job.workload()); },
                              tools::Session::Patience::Long);
  }
}

bool Allocation::is_revoked() const {
  return command_end_.valid() && command_end_.wait_for(Seconds(0)) == std::future_status::ready;
}

void Allocation::release(int status) {
  write_all(writing_end_.get(), cat(status, '\n'));
  command_end_.wait();
  const WorkloadRecord end = tools::watch_until_finished(context_.session(), submitted_.workload, {});
  if (state_of(end) == WorkloadState::TimedOut)
    context_.complain(formatted("*** JOB {} CANCELLED DUE TO TIME LIMIT ***", id()));
  else if (end.reason != "Failed" && state_of(end) != WorkloadState::Succeeded)
    context_.complain(formatted("job {}: {} {}", id(), end.reason, end.message));
}

std::optional<Seconds> patience_in(const Options& options) {
  if (!options.has("immediate")) return std::nullopt;
  return Seconds(options.text("immediate").empty() ? 0 : count_of(options, "immediate", 0).value());
}

int tell_outlook(const Context& context, const Submitted& submitted) {
  const DryRunResult& outlook = submitted.outlook.value();
  const std::string partition = " in partition " + submitted.workload.local_queue;
  for (const DryRunResult::Start& start : outlook.starts) {
    if (start.workload != submitted.workload.name) continue;
    Words nodes;
    for (const DryRunResult::Place& place : start.places)
      nodes.push_back(slurm_node_name(place.where.substr(place.where.rfind('/') + 1)));
    context.tell(formatted("Job {} to start at {} on nodes {}{}", submitted.id, local_time(wall_time()),
                           fold_hosts(nodes), partition));
    return 0;
  }
  const Explanation why = outlook.waits.empty() ? Explanation() : outlook.waits.front().why;
  const auto earliest = parse_time(why.earliest_start);
  context.tell(formatted("Job {} to start at {}{}: {}", submitted.id,
                         earliest ? local_time(*earliest) : "an unknown time", partition, why.summary));
  return 0;
}

std::map<std::string, std::string> environment_for_another_job() {
  auto all = tools::whole_environment();
  if (!tools::variable("SLURM_JOB_ID").empty())
    std::erase_if(all, [](const auto& each) {
      return (each.first.starts_with("SLURM_") || each.first.starts_with("SLURMD_")) && each.first != "SLURM_CONF" &&
             each.first != "SLURM_TIME_FORMAT";
    });
  return all;
}

}  // namespace berth::slurm
