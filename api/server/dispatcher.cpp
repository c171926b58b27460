#include "api/server/dispatcher.h"

#include "api/client/wire.h"
#include "api/operations/site_rules.h"
#include "base/cells.h"
#include "base/log.h"

namespace berth::api {
namespace {

constexpr std::uint64_t body_limit_bytes = std::uint64_t{1} << 20U;
constexpr std::uint64_t admins_body_limit_bytes = std::uint64_t{1} << 30U;

http::Response going_away() { return refusal(503, "the server is stopping"); }

/// One that is passed over, such as dryRun, could turn a question into a change.
void check_query(const Route& route, const http::Request& request) {
  if (http::field(request.headers, "content-type").starts_with("application/apply-patch"))
    throw Error(Error::Code::Invalid, "berth has no server-side apply; leave out --server-side");
  for (const auto& [name, value] : request.query) {
    if (contains(route.query, name) || contains(std::array{"fieldManager", "pretty", "timeout"}, name)) continue;
    throw Error(Error::Code::Invalid, formatted("this route has no parameter {}", name));
  }
}

std::string method_and_path(const http::Request& request) {
  return formatted("{} /{}", request.method, join(request.path, "/"));
}

http::Response no_route(const http::Request& request, const Match& match) {
  return refusal(match.path_exists ? 405 : 404,
                 formatted("there is no route {}; see /openapi.json", method_and_path(request)));
}

void check_request(const Route& route, const http::Request& request, const Caller& caller) {
  if (!contains(roles_in(route.audience), caller.access.role)) caller.forbid(method_and_path(request));
  if (route.lane == Lane::Write) check_query(route, request);
}

/// For the site's auditors. A read that fails for another cause than rights is of no interest to them.
void log_refusal(const http::Request& request, const Route* route, const std::string& who, const Error& error) {
  const bool lacks_rights = error.code() == Error::Code::Forbidden || error.code() == Error::Code::Unauthorized;
  // The first request of a browser never has a token.
  const bool writes = route && route->lane == Lane::Write;
  if (request.path.empty() || (!lacks_rights && !writes)) return;
  log_info(printable(shortened(formatted("refused {} to {}: {}", method_and_path(request), who, error.what()), 500)));
}

/// A browser cannot send a token when it opens a page, so the refusal is the page, which asks for one.
http::Response refusal_of(const http::Request& request, const Error& error) {
  http::Response response = refusal(error);
  if (response.status != 401 || !request.path.empty()) return response;
  http::Response page = dashboard_page();
  page.status = response.status;
  page.headers.merge(response.headers);
  return page;
}

}  // namespace

Dispatcher::Dispatcher(boost::asio::io_context& context, SiteStore& store, StepGate& gate, Scheduler& scheduler,
                       const JobCredentials& credentials, std::chrono::milliseconds patience, ServerHooks hooks)
    : context_(context),
      store_(store),
      gate_(gate),
      scheduler_(scheduler),
      hooks_(std::move(hooks)),
      lookups_(context, 2),
      parsers_(context, 2),
      authenticator_(gate, lookups_, credentials),
      readers_(context, store),
      feeds_(context, readers_, authenticator_),
      relays_(context, store, gate, scheduler, hooks_.request_step),
      listener_(context,
                {.screen = [this](const http::ExchangePtr& exchange,
                                  const http::Handlers::Screened& done) { screen(exchange, done); },
                 .handle =
                     [this](const http::ExchangePtr& exchange) {
                       admit(exchange, [this](Task task) { receive(std::move(task)); });
                     },
                 .refusal = [](unsigned status, const std::string& message) { return refusal(status, message); },
                 .sweep = [this] { feeds_.drop_abandoned(); },
                 .complain = log_error},
                patience) {}

void Dispatcher::screen(const http::ExchangePtr& exchange, const http::Handlers::Screened& done) {
  admit(exchange, [done](Task task) {
    if (!task.match.route) return done({std::move(task.reply.response)});
    done({.refusal = std::nullopt,
          .body_limit_bytes = task.caller.access.role == Role::Admin ? admins_body_limit_bytes : body_limit_bytes});
  });
}

Dispatcher::Task Dispatcher::refused_task(http::ExchangePtr exchange, http::Response response) {
  Task task;
  task.exchange = std::move(exchange);
  task.reply.response = std::move(response);
  return task;
}

void Dispatcher::admit(const http::ExchangePtr& exchange, const std::function<void(Task)>& then) {
  if (closed_) return then(refused_task(exchange, going_away()));
  const Match match = match_route(exchange->request());
  if (match.route && match.route->audience == Audience::Anybody)
    return then({.exchange = exchange, .match = match, .caller = Caller::nobody()});

  const auto refuse = [exchange, then](const Error& error, const std::string& who = "a stranger") {
    log_refusal(exchange->request(), nullptr, who, error);
    then(refused_task(exchange, refusal_of(exchange->request(), error)));
  };
  const auto judge = [exchange, match, then, refuse](Caller caller) {
    if (!match.route) return then(refused_task(exchange, no_route(exchange->request(), match)));
    try {
      check_request(*match.route, exchange->request(), caller);
    } catch (const Error& error) {
      return refuse(error, caller.access.user);
    }
    then({.exchange = exchange, .match = match, .caller = std::move(caller)});
  };
  authenticator_.identify(exchange, {.known = judge, .refused = refuse});
}

void Dispatcher::queue_write(Task task) {
  if (closed_) return task.exchange->respond(going_away());
  writes_.push_back(std::move(task));
  hooks_.request_step();
}

void Dispatcher::prepare_and_queue(const std::shared_ptr<Task>& task, bool with_groups) {
  const auto prepare = [task, with_groups] {
    try {
      if (prepares(*task)) task->match.route->prepare(task->exchange->request(), task->caller);
      if (with_groups) task->caller.known_names.groups_of(task->caller.name());
    } catch (const Error& error) {
      log_refusal(task->exchange->request(), task->match.route, task->caller.access.user, error);
      task->match.route = nullptr;
      task->reply = {refusal(error)};
    }
  };
  Workers& workers = with_groups || task->match.route->prepare_from_bytes == 0 ? lookups_ : parsers_;
  workers.run(prepare, [this, task] { task->match.route ? queue_write(std::move(*task)) : answer(*task); });
}

bool Dispatcher::prepares(const Task& task) {
  const Route& route = *task.match.route;
  return route.prepare && task.exchange->request().body.size() >= route.prepare_from_bytes;
}

bool Dispatcher::needs_groups(const Task& task) try {
  return task.match.route->lane == Lane::Write &&
         may_need_groups(gate_.committed(), task.caller, task.exchange->request().body);
} catch (const Error&) {
  return false;  // The write will fail in the same way, and say so.
}

void Dispatcher::receive(Task task) {
  if (!task.match.route) return answer(task);
  task.commit = feeds_.latest_commit();
  if (const bool with_groups = needs_groups(task); with_groups || prepares(task))
    return prepare_and_queue(std::make_shared<Task>(std::move(task)), with_groups);

  if (task.match.route->lane == Lane::Write) {
    queue_write(std::move(task));
  } else if (task.match.route->audience == Audience::Anybody && task.match.route->lane == Lane::Engine) {
    // Whether the server is alive is no question for the engine's state.
    carry_out(task, [this]() -> SiteStore& { return gate_.committed(); });
    answer(task);
  } else if (task.match.route->lane == Lane::Engine) {
    questions_.push_back(std::move(task));
    if (questions_.size() == 1) ask_next_question();
    watch_questions();
  } else {
    const auto shared = std::make_shared<Task>(std::move(task));
    readers_.run(
        shared->caller.access.user, [this, shared](const Readers::Open& open) { carry_out(*shared, open); },
        [this, shared] { answer(*shared); });
  }
}

void Dispatcher::carry_out(Task& task, const Readers::Open& open) const {
  const Route& route = *task.match.route;
  try {
    Call call{.store = open(),
              .caller = task.caller,
              .scheduler = scheduler_,
              .request = task.exchange->request(),
              .parameters = task.match.parameters,
              .hooks = hooks_,
              .commit = task.commit};
    const auto work = [&] { task.reply = route.handle(call); };
    // A write is a part of the step, which a failure of the file has to end.
    route.lane == Lane::Write ? work() : call.store.read(work);
  } catch (const Error& error) {
    log_refusal(task.exchange->request(), &route, task.caller.access.user, error);
    task.reply = {refusal(error)};
  } catch (const std::exception& error) {
    if (route.lane == Lane::Write) throw;
    log_error(error.what());
    task.reply = {refusal(500, error.what())};
  }
}

void Dispatcher::answer(Task& task) {
  if (task.reply.step) return relays_.attach(task.exchange, *task.reply.step);
  if (task.reply.feed) return feeds_.start(task.exchange, std::move(task.reply));
  task.exchange->respond(std::move(task.reply.response));
}

/// One for each turn of the loop, so that a step never waits for more than one.
void Dispatcher::ask_next_question() {
  boost::asio::post(context_, [this] { gate_.between_steps([this] { answer_next_question(); }); });
}

/// Those that wait behind a long step are answered from what was committed before it.
void Dispatcher::watch_questions() {
  if (questions_.empty() || std::exchange(watches_questions_, true)) return;
  questions_patience_.expires_after(SiteStore::readers_patience);
  questions_patience_.async_wait([this](boost::system::error_code error) {
    if (error) return;
    watches_questions_ = false;
    if (store_.has_been_busy_for_long()) hand_questions_to_readers();
    watch_questions();
  });
}

void Dispatcher::hand_questions_to_readers() {
  for (Task& task : std::exchange(questions_, {})) {
    if (task.match.route->acts_on_server) {
      questions_.push_back(std::move(task));
      continue;
    }
    const auto shared = std::make_shared<Task>(std::move(task));
    readers_.run_on_copy(
        shared->caller.access.user, [this, shared](const Readers::Open& open) { carry_out(*shared, open); },
        [this, shared] { answer(*shared); });
  }
}

void Dispatcher::answer_next_question() {
  if (questions_.empty()) return;
  Task task = std::move(questions_.front());
  questions_.pop_front();
  if (!questions_.empty()) ask_next_question();
  carry_out(task, [this]() -> SiteStore& { return store_; });
  answer(task);
}

void Dispatcher::carry_out_writes() {
  relays_.carry_out_writes();
  const auto until = std::chrono::steady_clock::now() + std::chrono::milliseconds(250);
  while (!writes_.empty() && std::chrono::steady_clock::now() < until) {
    Task& task = uncommitted_.emplace_back(std::move(writes_.front()));
    writes_.pop_front();
    carry_out(task, [this]() -> SiteStore& { return store_; });
  }
}

void Dispatcher::committed(const std::set<std::string>& changed_uids) {
  for (Task& task : std::exchange(uncommitted_, {})) answer(task);
  feeds_.wake(changed_uids);
  relays_.committed(changed_uids);
  readers_.tidy_up();
}

void Dispatcher::failed(const std::string& cause) {
  // If the step failed before any write, waiting would be for ever.
  if (uncommitted_.empty()) {
    std::ranges::move(writes_, std::back_inserter(uncommitted_));
    writes_.clear();
  }
  for (const Task& task : std::exchange(uncommitted_, {})) task.exchange->respond(refusal(500, cause));
  readers_.tidy_up();
}

void Dispatcher::close() {
  closed_ = true;
  listener_.close();
  feeds_.close();
  relays_.close();
  for (const Task& task : std::exchange(writes_, {})) task.exchange->respond(going_away());
}

}  // namespace berth::api
