#include <berth/server.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <thread>

#include "api/core/local_database.h"
#include "api/server/check_runner.h"
#include "api/server/listener.h"
#include "api/server/log.h"
#include "api/server/socket_path.h"

namespace berth {
namespace api {
namespace {

namespace asio = boost::asio;
using ErrorCode = boost::system::error_code;
using namespace std::chrono_literals;

Response going_away() { return to_response({Error::Code::Unreachable, "the server is stopping"}); }

/// Takes the lock, from a background server if need be.
void take_over(storage::WriteLock& lock, const std::string& address, bool is_background) {
  for (int tries = 0;; ++tries) {
    try {
      return lock.serve(address);
    } catch (const Error& error) {
      if (error.code() != Error::Code::Served || is_background || tries == 1000) throw;
    }
    try {
      const Response answer = ask_server(lock.server().value_or(""), {std::string(yield_verb)});
      if (answer.status != 200 && answer.status != going_away().status) return lock.serve(address);
    } catch (const Error& error) {
      if (error.code() != Error::Code::Unreachable) throw;
    }
    std::this_thread::sleep_for(10ms);
  }
}

/// One thread. Writes wait for the next step, which commits all of them, and the cycle that follows, together.
class Server {
 public:
  Server(LocalDatabase& database, const std::string& socket, const ServerOptions& options)
      : database_(database),
        idle_limit_(options.exit_when_idle),
        listener_(context_, socket, [this](Call call) { receive(std::move(call)); }),
        checks_(
            context_,
            [this](const CheckTask& task) {
              return database_.get({"Workload", task.workload.name, task.workload.space});
            },
            [this](const CheckTask& task, const CheckAnswer& answer) {
              verdicts_.emplace_back(task.key, answer);
              request_step();
            }) {
    if (!options.executor) return;
    executor_events_.assign(checked(dup(options.executor->descriptor()), "watch the executor"));
    await_executor();
  }

  void run() {
    signals_.async_wait([this](ErrorCode error, int) {
      if (!error) stop("asked to by a signal");
    });
    request_step();
    while (!stopping_) context_.run_one();
    // Clients that have connected are told to come back, so that none is left in doubt about its request.
    context_.run_for(1s);
  }

 private:
  void receive(Call call) {
    if (stopping_) return call.respond(going_away());
    if (writes(call.request.verb)) {
      writes_.push_back(std::move(call));
      return request_step();
    }
    try {
      if (call.request.verb == await_verb) return await(call);
      if (call.request.verb == yield_verb) return yield(call);
      call.respond(dispatch(database_, call.request));
    } catch (const Error& error) {
      call.respond(to_response(error));
    } catch (const std::exception& error) {
      log_error(error.what());
      call.respond(to_response({Error::Code::Unavailable, error.what()}));
    }
  }

  void await(const Call& call) {
    const WorkloadRecord seen = decode_record(call.request);
    if (const auto now = database_.changed_record(seen)) return call.respond(encode_record(*now));
    std::vector<Call>& others = waiting_[seen.uid];
    std::erase_if(others, [](const Call& other) { return other.abandoned(); });
    others.push_back(call);
  }

  void yield(const Call& call) {
    if (!idle_limit_) throw Error(Error::Code::Served, "this server does not give way");
    call.respond({});
    stop("another server takes over");
  }

  void await_executor() {
    executor_events_.async_wait(asio::posix::stream_descriptor::wait_read, [this](ErrorCode error) {
      if (error || stopping_) return;
      step();
      await_executor();
    });
  }

  void request_step() {
    if (std::exchange(step_requested_, true)) return;
    asio::post(context_, [this] {
      step_requested_ = false;
      if (!stopping_) step();
    });
  }

  void step() {
    std::vector<Call> calls = std::exchange(writes_, {});
    std::vector<Response> responses;
    try {
      const CycleReport report = database_.scheduler().step([&] {
        give_verdicts();
        for (const Call& call : calls) responses.push_back(carry_out(call));
      });
      verdicts_.clear();
      for (std::size_t i = 0; i < calls.size(); ++i) calls[i].respond(std::move(responses[i]));
      calls.clear();
      follow_up(report);
    } catch (const std::exception& error) {
      log_error(error.what());
      for (const Call& call : calls) call.respond(to_response({Error::Code::Unavailable, error.what()}));
      step_after(1s);
    }
  }

  Response carry_out(const Call& call) {
    const auto [user, is_new] = user_names_.try_emplace(call.user);
    if (is_new) user->second = user_name(call.user);
    database_.act_as(user->second);
    return dispatch(database_, call.request);
  }

  void give_verdicts() {
    database_.act_as("berth/command");
    for (const auto& [key, answer] : verdicts_) {
      if (is_pending(database_.core(), key)) database_.answer(answer);
    }
  }

  void follow_up(const CycleReport& report) {
    if (const std::string& failure = database_.scheduler().executor_failure(); !failure.empty()) log_error(failure);
    if (report.reserved + report.evicted + report.repaired > 0) {
      log_info(cat("reserved ", report.reserved, ", evicted ", report.evicted, ", repaired ", report.repaired,
                   ", bound ", counted(report.bound, "pod")));
    }
    for (const std::string& uid : database_.scheduler().take_changed_uids()) {
      if (auto watchers = waiting_.extract(uid))
        std::ranges::for_each(watchers.mapped(), [this](Call& call) { receive(std::move(call)); });
    }
    bool idle = false;
    std::vector<CheckTask> tasks;
    database_.core().read([&] {
      engine::State& state = database_.core().state();
      idle = state.snapshot().holders().empty() && !state.agenda().deadlines.earliest();
      tasks = pending_check_tasks(database_.core());
    });
    checks_.follow(tasks);

    next_step_.cancel();
    if (!report.settled) request_step();
    if (report.next_cycle_ms)
      step_after(std::chrono::milliseconds(static_cast<std::int64_t>(*report.next_cycle_ms) + 1));
    idle_.cancel();
    if (idle && idle_limit_) stop_after(*idle_limit_);
  }

  void step_after(std::chrono::milliseconds delay) {
    next_step_.expires_after(std::min<std::chrono::milliseconds>(delay, 24h));
    next_step_.async_wait([this](ErrorCode error) {
      if (!error) request_step();
    });
  }

  void stop_after(std::chrono::milliseconds delay) {
    idle_.expires_after(delay);
    idle_.async_wait([this](ErrorCode error) {
      if (!error && !step_requested_) stop("it has nothing to do");
    });
  }

  void stop(std::string_view reason) {
    if (std::exchange(stopping_, true)) return;
    log_info(cat("stopping: ", reason));
    listener_.close();
    checks_.follow({});
    for (const Call& call : writes_) call.respond(going_away());
    for (const auto& [uid, calls] : waiting_) {
      for (const Call& call : calls) call.respond(going_away());
    }
    signals_.cancel();
    next_step_.cancel();
    idle_.cancel();
    if (executor_events_.is_open()) executor_events_.cancel();
  }

  LocalDatabase& database_;
  std::optional<std::chrono::milliseconds> idle_limit_;
  asio::io_context context_{1};
  asio::signal_set signals_{context_, SIGTERM, SIGINT};
  asio::steady_timer next_step_{context_};
  asio::steady_timer idle_{context_};
  asio::posix::stream_descriptor executor_events_{context_};
  Listener listener_;
  CheckRunner checks_;
  std::vector<Call> writes_;
  std::vector<std::pair<CheckTask::Key, CheckAnswer>> verdicts_;
  ByName<std::vector<Call>> waiting_;  ///< By the uid of the workload.
  std::map<unsigned, std::string> user_names_;
  bool step_requested_ = false;
  bool stopping_ = false;
};

}  // namespace
}  // namespace api

void serve(const ServerOptions& options) {
  api::LocalDatabase database(options.database);
  const std::string socket = options.socket.empty() ? state_folder(options.database) + "/socket"
                                                    : std::filesystem::absolute(options.socket).string();
  const std::string address = cat(api::unix_scheme, socket);
  api::take_over(database.core().store().lock(), address, options.exit_when_idle.has_value());
  database.scheduler().attach(options.executor);

  api::Server server(database, socket, options);
  api::log_info(cat("serving ", database.core().store().path().string(), " at ", address, " with the executor ",
                    options.executor ? options.executor->name() : "none"));
  server.run();
}

}  // namespace berth
