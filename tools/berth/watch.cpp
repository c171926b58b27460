#include "tools/berth/watch.h"

#include <future>
#include <iostream>
#include <utility>

#include "tools/berth/output.h"

namespace berth::tools {
namespace {

WorkloadRecord next_change(Session& session, const WorkloadRecord& seen) {
  WorkloadRecord now;
  session.ensure_server();
  const std::string& path = session.database_path();
  if (static bool warned = false; !path.empty() && !server_of(path) && !std::exchange(warned, true)) {
    print_warnings({"no server is running for this site; nothing changes until `berth serve` or a launcher acts"});
  }
  session.call([&](Client& client) { now = client.await_change(seen); });
  return now;
}

}  // namespace

LogFollower::LogFollower(Session& session, bool with_prefix, PodFilter filter)
    : session_(session), filter_(std::move(filter)), reader_(session.reader().pods_folder(), with_prefix) {}

void LogFollower::update(const WorkloadRecord& workload) {
  auto pods = session_.reader().pods(workload.uid);
  std::erase_if(pods, [this](const PodRecord& pod) {
    return filter_.attempt.value_or(pod.id.attempt) != pod.id.attempt ||
           filter_.rank.value_or(pod.id.rank) != pod.id.rank ||
           (!filter_.pod_set.empty() && filter_.pod_set != pod.id.pod_set);
  });
  reader_.follow(pods);
  reader_.copy(workload.finished());
}

void LogFollower::print_all(const WorkloadRecord& workload) {
  update(workload);
  reader_.copy(true);
}

WorkloadRecord watch_until_finished(Session& session, WorkloadRecord seen, const Watch& watch) {
  // The waiting thread has a session of its own, since the callbacks use the caller's.
  Session waiter(session.globals());
  for (;;) {
    if (watch.on_change) watch.on_change(seen);
    if (seen.finished()) return seen;
    auto next = std::async(watch.meanwhile ? std::launch::async : std::launch::deferred,
                           [&] { return next_change(waiter, seen); });
    while (next.wait_for(std::chrono::milliseconds(50)) == std::future_status::timeout) watch.meanwhile();
    seen = next.get();
  }
}

int exit_status(const WorkloadRecord& finished) {
  if (finished.state == "Succeeded") return 0;
  if (finished.state == "TimedOut") return 124;
  if (finished.state == "Cancelled") return 130;
  return finished.exit_code > 0 && finished.exit_code < 256 ? *finished.exit_code : 1;
}

void report_unusual_end(const WorkloadRecord& finished) {
  if (finished.state == "Succeeded" || finished.reason == "Failed") return;
  std::cerr << "berth: " << finished.name.name << ": " << finished.reason << (finished.message.empty() ? "" : ": ")
            << printable(finished.message) << '\n';
}

}  // namespace berth::tools
