#include "tools/berth/watch.h"

#include <future>
#include <iostream>
#include <utility>

#include "base/log_turns.h"
#include "base/vocabulary.h"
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
  session.call([&](Client& client) { now = client.await_change(seen); }, Session::Patience::Long);
  return now;
}

/// An exception would have to wait for the other thread, which may be days away from its answer.
void call_or_exit(const std::function<void()>& work) {
  try {
    work();
  } catch (const std::exception& error) {
    std::cerr << "berth: " << error.what() << '\n';
    std::quick_exit(1);
  }
}

}  // namespace

void LogFollower::copy() { copy_from(session_.reader()); }

void LogFollower::copy_rest() {
  next_glance_ ? copy() : session_.call([this](Client& client) { copy_from(client); });
}

void LogFollower::copy_from(Client& client) {
  for (bool more = true; more;) {
    LogBatch batch = client.logs(query_);
    for_each_turn(batch, [](std::string_view piece, bool is_error) {
      (is_error ? std::cerr : std::cout) << piece << std::flush;
    });
    query_.offsets = std::move(batch.offsets);
    more = batch.more;
  }
}

void LogFollower::glance() {
  const auto now = std::chrono::steady_clock::now();
  if (now < next_glance_) return;
  next_glance_ = now + std::chrono::milliseconds(session_.database_path().empty() ? 200 : 0);
  try {
    copy();
  } catch (const Error& error) {
    if (error.code() != Error::Code::Unreachable) throw;
  }
}

WorkloadRecord watch_until_finished(Session& session, WorkloadRecord seen, const Watch& watch) {
  // The waiting thread has a session of its own, since the callbacks use the caller's.
  Session waiter(session.globals());
  for (;;) {
    if (watch.on_change) watch.on_change(seen);
    if (seen.finished()) return seen;
    auto next = std::async(watch.meanwhile ? std::launch::async : std::launch::deferred,
                           [&] { return next_change(waiter, seen); });
    while (next.wait_for(std::chrono::milliseconds(50)) == std::future_status::timeout) call_or_exit(watch.meanwhile);
    seen = next.get();
  }
}

int exit_status(const WorkloadRecord& finished) {
  if (state_of(finished) == WorkloadState::Succeeded) return 0;
  if (state_of(finished) == WorkloadState::TimedOut) return 124;
  if (state_of(finished) == WorkloadState::Cancelled) return 130;
  return finished.exit_code > 0 && finished.exit_code < 256 ? *finished.exit_code : 1;
}

void report_end(const WorkloadRecord& finished) {
  if (state_of(finished) == WorkloadState::Succeeded && finished.message.empty()) return;
  std::cerr << "berth: " << finished.name.name << ": " << finished.reason << (finished.message.empty() ? "" : ": ")
            << printable(finished.message) << '\n';
}

}  // namespace berth::tools
