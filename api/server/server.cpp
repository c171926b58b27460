#include <berth/client.h>
#include <berth/server.h>
#include <malloc.h>

#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/signal_set.hpp>
#include <thread>

#include "api/client/handover.h"
#include "api/client/wire.h"
#include "api/server/backups.h"
#include "api/server/check_runner.h"
#include "api/server/dispatcher.h"
#include "api/server/event_hooks.h"
#include "api/server/head_log.h"
#include "api/transaction/file_modes.h"
#include "base/descriptor.h"
#include "base/log.h"
#include "http/secrets.h"

namespace berth {
namespace api {
namespace {

namespace asio = boost::asio;
using ErrorCode = boost::system::error_code;
using namespace std::chrono_literals;

void check_socket_is_free(const std::string& database, const std::string& socket, bool lies_beside_it) {
  const std::string address = cat(http::unix_scheme, socket);
  // It is tried twice, since this file's own server may have stopped in between.
  const auto is_anothers = [&] {
    return http::is_live_socket(socket) && server_of(database) != address && http::is_live_socket(socket);
  };
  // It would be the background server of an earlier file of this name.
  if (lies_beside_it && is_anothers()) ask_to_yield(address);
  if (is_anothers()) throw Error(Error::Code::Conflict, "another server listens at " + socket);
}

void warn_of_risks(const std::string& path) {
  if (const auto risk = risk_above(path)) log_warning(*risk);
  try {
    SiteStore store(path);
    if (const auto risk = store.file().replication_risk()) log_warning(*risk);
    for (const Token& token : verbs::tokens(store, Caller::this_process())) {
      if (!token.warning.empty()) log_warning(token.warning);
    }
  } catch (const Error& error) {
    // Damage there need not stop the jobs.
    log_warning(error.what());
  }
}

/// Writes wait for the next step, which commits all of them, and the cycle that follows, together.
class Server {
 public:
  Server(SiteStore& store, Scheduler& scheduler, const JobCredentials& credentials, const ServerOptions& options)
      : store_(store),
        scheduler_(scheduler),
        idle_limit_(options.exit_when_idle),
        dispatcher_(context_, store, gate_, scheduler, credentials, options.client_timeout,
                    {.request_step = [this] { request_step(); },
                     .yield = [this] { yield(); },
                     .backed_up_at =
                         [this, is_on = !options.backups.folder.empty()] {
                           return is_on ? std::optional(backed_up_at_.load()) : std::nullopt;
                         }}),
        checks_(
            context_,
            [this](const CheckTask& task) {
              return verbs::get(store_, checker_,
                                {.kind = "Workload", .name = task.workload.name, .space = task.workload.space});
            },
            [this](const CheckTask& task, const CheckAnswer& answer) {
              verdicts_.emplace_back(task.key, answer);
              request_step();
            }) {
    if (!options.executor) return;
    executor_events_.assign(checked(fcntl(options.executor->descriptor(), F_DUPFD_CLOEXEC, 0), "watch the executor"));
    await_executor();
  }

  http::Listener& listener() { return dispatcher_.listener(); }

  std::atomic<Time>& backed_up_at() { return backed_up_at_; }

  /// The first step comes before any request, so that the executor's machines are known.
  void run(const std::function<void()>& on_ready) {
    step();
    on_ready();
    signals_.async_wait([this](ErrorCode error, int) {
      if (!error) gate_.between_steps([this] { stop("asked to by a signal"); });
    });
    while (!stopping_) context_.run_one();
    // Clients that have connected are told to come back, so that none is left in doubt about its request.
    context_.run_for(1s);
  }

 private:
  using Verdict = std::pair<CheckTask::Key, CheckAnswer>;

  void yield() {
    if (!idle_limit_) throw Error(Error::Code::Served, "this server does not give way");
    stop("another server takes over");
  }

  void await_executor() {
    executor_events_.async_wait(asio::posix::stream_descriptor::wait_read, [this](ErrorCode error) {
      if (error) return;
      gate_.on_own_turn([this] {
        if (stopping_) return;
        step();
        await_executor();
      });
    });
  }

  void request_step() {
    if (std::exchange(step_requested_, true)) return;
    asio::post(context_, [this] {
      gate_.on_own_turn([this] {
        step_requested_ = false;
        if (!stopping_) step();
      });
    });
  }

  void step() {
    gate_.run_step([this] { try_step(); });
  }

  void try_step() {
    std::size_t verdicts_given = 0;
    const auto began = std::chrono::steady_clock::now();
    try {
      const CycleReport report = scheduler_.step(
          [&] {
            verdicts_given = give_verdicts();
            event_hooks_.store_places();
            dispatcher_.carry_out_writes();
          },
          [&](const std::set<std::string>& changed_uids) {
            verdicts_.erase(verdicts_.begin(), verdicts_.begin() + static_cast<std::ptrdiff_t>(verdicts_given));
            dispatcher_.committed(changed_uids);
          });
      follow_up(report);
    } catch (const std::exception& error) {
      log_error(error.what());
      dispatcher_.failed(error.what());
      step_after(1s);
      if (idle_limit_ && store_.file().lost_file()) stop("its files are gone");
    }
    if (dispatcher_.has_writes()) request_step();
    // What a load or a large request has needed for a moment goes back to the system.
    if (std::chrono::steady_clock::now() - began > 100ms && !step_requested_)
      asio::post(context_, [] { malloc_trim(0); });
  }

  /// Returns how many. More may come while the step pauses.
  std::size_t give_verdicts() {
    const auto given = verdicts_;
    for (const auto& [key, answer] : given) {
      try {
        if (is_pending(store_, key)) verbs::answer(store_, checker_, answer);
      } catch (const Error& error) {
        log_warning(error.what());
      }
    }
    return given.size();
  }

  void follow_up(const CycleReport& report) {
    for (const std::string& news : scheduler_.take_news()) log_warning(news);
    if (const std::string& failure = scheduler_.executor_failure(); !failure.empty()) log_error(failure);
    if (const auto risk = store_.file().log_risk()) log_warning(*risk);
    log_debug(formatted("a cycle of {}: load {} ms, decide {} ms, commit {} ms", counted(report.rounds, "round"),
                        fixed(report.load_ms, 2), fixed(report.decide_ms, 2), fixed(report.commit_ms, 2)));
    if (report.reserved + report.evicted + report.repaired > 0) {
      log_info(formatted("reserved {}, evicted {}, repaired {}, bound {}", report.reserved, report.evicted,
                         report.repaired, counted(report.bound, "pod")));
    }
    bool idle = false;
    std::vector<CheckTask> tasks;
    store_.read([&] {
      engine::State& state = store_.state();
      idle = state.snapshot().holders().empty() && !state.agenda().deadlines.earliest();
      tasks = pending_check_tasks(store_);
      event_hooks_.follow();
      idle = idle && !event_hooks_.is_busy() && !state.objects().has_hook(engine::Hook::When::NodeHealth);
    });
    // A verdict that came during the step is given in the next one.
    std::erase_if(tasks,
                  [this](const CheckTask& task) { return find_by(verdicts_, &Verdict::first, task.key) != nullptr; });
    checks_.follow(tasks);
    head_log_.follow();
    next_step_.cancel();
    if (!report.settled) request_step();
    auto next = event_hooks_.next_try();
    const auto now = std::chrono::steady_clock::now();
    if (report.next_cycle_ms) {
      const auto cycle =
          now + std::chrono::milliseconds(static_cast<std::int64_t>(std::min(*report.next_cycle_ms, 1e9)));
      next = std::min(cycle, next.value_or(cycle));
    }
    if (next) step_after(std::chrono::floor<std::chrono::milliseconds>(*next - now) + 1ms);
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
      if (!error && !step_requested_ && !gate_.is_paused()) stop("it has nothing to do");
    });
  }

  void stop(std::string_view reason) {
    if (std::exchange(stopping_, true)) return;
    log_info(formatted("stopping: {}", reason));
    dispatcher_.close();
    checks_.follow({});
    event_hooks_.stop();
    head_log_.stop();
    signals_.cancel();
    next_step_.cancel();
    idle_.cancel();
    if (executor_events_.is_open()) executor_events_.cancel();
  }

  SiteStore& store_;
  Scheduler& scheduler_;
  const Caller checker_ = Caller::admin("berth/command");
  std::optional<std::chrono::milliseconds> idle_limit_;
  asio::io_context context_{StepGate::concurrency_hint};
  asio::signal_set signals_{context_, SIGTERM, SIGINT};
  asio::steady_timer next_step_{context_};
  asio::steady_timer idle_{context_};
  asio::posix::stream_descriptor executor_events_{context_};
  StepGate gate_{context_, store_};
  Dispatcher dispatcher_;
  CheckRunner checks_;
  EventHooks event_hooks_{context_, store_, gate_, [this] { request_step(); }};
  HeadLog head_log_{context_, gate_};
  std::vector<Verdict> verdicts_;
  std::atomic<Time> backed_up_at_;
  bool step_requested_ = false;
  bool stopping_ = false;
};

}  // namespace
}  // namespace api

void serve(const ServerOptions& options) {
  state_folder(options.database);
  const std::unique_ptr<api::SiteStore> opened = api::open_store(options.database);
  api::SiteStore& store = *opened;
  api::Scheduler scheduler(store);
  const std::string path = store.file().path();
  const std::string socket =
      options.socket.empty() ? StateFolder(path).socket() : std::filesystem::absolute(options.socket);
  const std::string address = cat(http::unix_scheme, socket);
  // Before the lock file names the socket, or this file's commands would go to that other server.
  api::check_socket_is_free(path, socket, options.socket.empty());
  api::take_over(store, address, options.exit_when_idle.has_value());
  scheduler.attach(options.executor);
  api::protect_files(path, options);

  api::warn_of_risks(path);
  store.pod_files().work_in_background(log_warning);

  api::WayToSite site{.address = address, .certificate = "", .credentials = api::JobCredentials(store.state_folder())};
  api::Server server(store, scheduler, site.credentials, options);
  std::string dashboard = "for the dashboard, add --listen 127.0.0.1:8080";
  if (!options.listen.empty()) {
    const std::string url = server.listener().listen_on_port({.address = options.listen,
                                                              .certificate_file = options.tls_certificate,
                                                              .key_file = options.tls_key,
                                                              .allow_plain = options.allow_plain_http});
    dashboard = formatted("the dashboard is at {}/ and takes a token, as from: berth token create --role viewer", url);
    store.address.url = options.advertise.empty() ? url : options.advertise;
    if (!options.tls_certificate.empty())
      store.address.certificate = http::certificates_in(read_file(options.tls_certificate));
    if (options.executor && options.executor->name() != "local")
      std::tie(site.address, site.certificate) = std::tie(store.address.url, store.address.certificate);
  }
  scheduler.tell_jobs(std::move(site));
  server.listener().listen_on_socket(socket, api::is_shared(options) ? 0666 : 0600);
  log_info(dashboard);
  const std::jthread backups = api::keep_backups(path, options.backups, server.backed_up_at());
  server.run([&] {
    log_info(formatted("serving {} at {} with the executor {}", path, address,
                       options.executor ? options.executor->name() : "none"));
    if (options.on_ready) options.on_ready();
  });
}

}  // namespace berth
