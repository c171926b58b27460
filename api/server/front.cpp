#include "api/server/front.h"

#include "api/server/log.h"
#include "api/server/wire.h"

namespace berth::api {
namespace {

constexpr std::uint64_t body_limit_bytes = std::uint64_t{1} << 20U;
constexpr std::uint64_t admins_body_limit_bytes = std::uint64_t{1} << 30U;

http::Response going_away() { return refusal(503, "the server is stopping"); }

/// One that is passed over, such as dryRun, could turn a question into a change.
void check_query(const Route& route, const http::Request& request) {
  for (const auto& [name, value] : request.query) {
    if (contains(route.query, name) || contains(std::array{"fieldManager", "pretty", "timeout"}, name)) continue;
    throw Error(Error::Code::Invalid, cat("this route has no parameter ", name));
  }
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

Front::Front(boost::asio::io_context& context, LocalDatabase& database, std::chrono::milliseconds patience, Hooks hooks)
    : context_(context),
      database_(database),
      hooks_(std::move(hooks)),
      gate_(database.core()),
      readers_(context, database.core().store().path()),
      feeds_(context, readers_, gate_),
      listener_(
          context,
          {.screen = [this](const http::Exchange& exchange) -> http::Handlers::Screening {
             Task task = admit(exchange);
             if (!task.match.route) return {std::move(task.reply.response)};
             return {std::nullopt, task.caller.access.role == Role::Admin ? admins_body_limit_bytes : body_limit_bytes};
           },
           .handle = [this](const http::ExchangePtr& exchange) { receive(exchange); },
           .refusal = [](unsigned status, const std::string& message) { return refusal(status, message); },
           .sweep = [this] { feeds_.drop_abandoned(); },
           .complain = log_error},
          patience) {}

Front::Task Front::admit(const http::Exchange& exchange) {
  const http::Request& request = exchange.request();
  if (closed_) return {.reply = {going_away()}};
  Task task{.match = match_route(request), .caller = {{.role = Role::None}}};
  const Route* route = task.match.route;
  if (route && route->audience == Audience::Anybody) return task;
  try {
    task.caller = gate_.identify(exchange);
    const std::string what = cat(request.method, " /", join(request.path, "/"));
    if (!route)
      return {.reply = {
                  refusal(task.match.path_exists ? 405 : 404, cat("there is no route ", what, "; see /openapi.json"))}};
    if (!contains(roles_in(route->audience), task.caller.access.role)) task.caller.forbid(what);
    if (route->lane == Lane::Write) check_query(*route, request);
    return task;
  } catch (const Error& error) {
    return {.reply = {refusal_of(request, error)}};
  }
}

void Front::receive(const http::ExchangePtr& exchange) {
  Task task = admit(*exchange);
  task.exchange = exchange;
  if (!task.match.route) return answer(task);
  if (task.match.route->lane == Lane::Write) {
    writes_.push_back(std::move(task));
    hooks_.request_step();
  } else if (task.match.route->lane == Lane::Engine) {
    questions_.push_back(std::move(task));
    if (questions_.size() == 1) boost::asio::post(context_, [this] { answer_next_question(); });
  } else {
    const auto shared = std::make_shared<Task>(std::move(task));
    readers_.run([this, shared](const Readers::Open& open) { carry_out(*shared, open); },
                 [this, shared] { answer(*shared); });
  }
}

void Front::carry_out(Task& task, const Readers::Open& open) const {
  const Route& route = *task.match.route;
  try {
    Call call{open(), task.exchange->request(), task.match.parameters, hooks_.yield};
    call.database.act_as(task.caller);
    const auto work = [&] { task.reply = route.handle(call); };
    // A write is a part of the step, which a failure of the file has to end.
    route.lane == Lane::Write ? work() : call.core().read(work);
  } catch (const Error& error) {
    task.reply = {refusal(error)};
  } catch (const std::exception& error) {
    if (route.lane == Lane::Write) throw;
    log_error(error.what());
    task.reply = {refusal(500, error.what())};
  }
}

void Front::answer(Task& task) {
  if (task.reply.feed) return feeds_.start(task.exchange, std::move(task.reply));
  task.exchange->respond(std::move(task.reply.response));
}

/// One for each turn of the loop, so that a step never waits for more than one.
void Front::answer_next_question() {
  Task task = std::move(questions_.front());
  questions_.pop_front();
  if (!questions_.empty()) boost::asio::post(context_, [this] { answer_next_question(); });
  carry_out(task, [this]() -> LocalDatabase& { return database_; });
  answer(task);
}

void Front::carry_out_writes() {
  const auto until = std::chrono::steady_clock::now() + std::chrono::milliseconds(250);
  while (!writes_.empty() && std::chrono::steady_clock::now() < until) {
    Task& task = uncommitted_.emplace_back(std::move(writes_.front()));
    writes_.pop_front();
    carry_out(task, [this]() -> LocalDatabase& { return database_; });
  }
}

void Front::committed(const std::set<std::string>& changed_uids) {
  for (Task& task : std::exchange(uncommitted_, {})) answer(task);
  feeds_.wake(changed_uids);
}

void Front::failed(const std::string& cause) {
  // If the step failed before any write, waiting would be for ever.
  if (uncommitted_.empty()) {
    std::ranges::move(writes_, std::back_inserter(uncommitted_));
    writes_.clear();
  }
  for (const Task& task : std::exchange(uncommitted_, {})) task.exchange->respond(refusal(500, cause));
}

void Front::close() {
  closed_ = true;
  listener_.close();
  feeds_.close();
  for (const Task& task : std::exchange(writes_, {})) task.exchange->respond(going_away());
}

}  // namespace berth::api
