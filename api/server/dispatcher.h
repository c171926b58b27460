#pragma once

// Between the sockets and the routes. It decides on which thread, and when, a request is carried out.

#include <berth/server.h>

#include <boost/asio/steady_timer.hpp>
#include <deque>

#include "api/server/feeds.h"
#include "api/server/step_relays.h"

namespace berth::api {

/// A server's clients: it admits their requests, and sends each down its lane.
class Dispatcher {
 public:
  Dispatcher(boost::asio::io_context& context, SiteStore& store, StepGate& gate, Scheduler& scheduler,
             const JobCredentials& credentials, std::chrono::milliseconds patience, ServerHooks hooks);

  http::Listener& listener() { return listener_; }

  /// Inside a step: carries out the writes that wait, for a quarter of a second at most. Their answers are kept.
  void carry_out_writes();
  [[nodiscard]] bool has_writes() const { return !writes_.empty(); }

  /// After the step, whichever way it went.
  void committed(const std::set<std::string>& changed_uids);
  void failed(const std::string& cause);

  /// Tells all who wait, and all who still come, that their request was not taken.
  void close();

 private:
  struct Task {
    http::ExchangePtr exchange;
    Match match;
    Caller caller = Caller::nobody();
    Reply reply;
    std::int64_t commit = 0;
  };

  static Task refused_task(http::ExchangePtr exchange, http::Response response);
  void screen(const http::ExchangePtr& exchange, const http::Handlers::Screened& done);

  /// The task has a reply instead of a route if the request is refused.
  void admit(const http::ExchangePtr& exchange, const std::function<void(Task)>& then);
  void receive(Task task);
  bool needs_groups(const Task& task);
  static bool prepares(const Task& task);
  void prepare_and_queue(const std::shared_ptr<Task>& task, bool with_groups);
  void queue_write(Task task);
  void carry_out(Task& task, const Readers::Open& open) const;
  void answer(Task& task);
  void ask_next_question();
  void answer_next_question();
  void watch_questions();
  void hand_questions_to_readers();

  boost::asio::io_context& context_;
  SiteStore& store_;
  StepGate& gate_;
  Scheduler& scheduler_;
  ServerHooks hooks_;
  Workers lookups_;
  Workers parsers_;
  Authenticator authenticator_;
  Readers readers_;
  Feeds feeds_;
  StepRelays relays_;
  http::Listener listener_;
  std::deque<Task> writes_;
  std::vector<Task> uncommitted_;
  std::deque<Task> questions_;
  boost::asio::steady_timer questions_patience_{context_};
  bool watches_questions_ = false;
  bool closed_ = false;
};

}  // namespace berth::api
