// cancel, hold, release, priority, requeue, signal, retry and extend; cordon, drain and uncordon.

#include <array>
#include <iostream>

#include "base/signals.h"
#include "tools/berth/commands.h"
#include "tools/berth/dry_run.h"
#include "tools/berth/flag_values.h"
#include "tools/berth/output.h"
#include "tools/berth/selection_flags.h"

namespace berth::tools {
namespace {

int print_changes(Session& session, const Applied& result) {
  print_warnings(result.warnings);
  session.ensure_server();
  for (const Applied::Change& each : result.changes)
    std::cout << "workload/" << each.name << ' ' << each.action << '\n';
  if (result.changes.empty()) std::cerr << "There are none.\n";
  return 0;
}

class ControlCommand final : public Command {
 public:
  explicit ControlCommand(Control::Action action) { request_.action = action; }

  void declare(Flags& flags) override {
    if (request_.action == Control::Action::SetPriority) {
      flags.add("name", names_.emplace_back(), "A workload", Flags::Need::Required);
      return flags.add("priority", request_.priority, "A number, or a WorkloadPriorityClass", Flags::Need::Required);
    }
    if (request_.action == Control::Action::Signal) {
      flags.add("name", names_.emplace_back(), "A workload", Flags::Need::Required);
      flags.add("--steps", to_steps_, "Send it to the workload's steps, and not to its command");
      return flags.add("signal", request_.signal, "A name such as USR1, or a number", Flags::Need::Required);
    }
    flags.add("names", names_, "Workloads");
    selection_.declare(flags);
    if (request_.action == Control::Action::Cancel)
      flags.add("--force", request_.force, "Kill at once, without the grace period");
  }

  int run(Session& session) override {
    if (request_.action == Control::Action::Signal) {
      if (!parse_signal(request_.signal))
        throw UsageError(formatted("{} is not a signal, such as USR1 or 10", request_.signal));
      if (to_steps_) request_.target = Control::Target::Steps;
      session.ensure_server();
    }
    for (Query& query : selection_.queries(session, names_)) {
      const bool is_plain_name = !selection_.narrows() && query.indexes.empty();
      is_plain_name ? request_.workloads.push_back({.name = query.name, .space = query.space})
                    : request_.selections.push_back(std::move(query));
    }
    Applied result;
    try {
      session.call([&](Client& client) { result = client.control(request_); });
    } catch (const Error& error) {
      if (error.code() != Error::Code::Conflict || !cancels_a_listing()) throw;
      for (const Name& name : request_.workloads)
        result.changes.push_back({.name = name.name, .action = "finished already"});
    }
    return print_changes(session, result);
  }

 private:
  /// Whoever passes on what `get -o name` has printed wants none of it to run, and has that if all have finished.
  [[nodiscard]] bool cancels_a_listing() const {
    return request_.action == Control::Action::Cancel && request_.selections.empty() &&
           std::ranges::all_of(names_, [](const std::string& name) { return name.starts_with("workload/"); });
  }

  Control request_;
  bool to_steps_ = false;
  std::vector<std::string> names_;
  SelectionFlags selection_;
};

class RetryCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.add("names", names_, "Workloads that have finished, or arrays");
    size_.declare(flags);
    flags.add("--priority", request_.priority, "A number, or a WorkloadPriorityClass");
    selection_.declare(flags);
  }

  int run(Session& session) override {
    request_.selections = selection_.queries(session, names_);
    size_.read(request_.resources, request_.time_limit_seconds);
    Applied result;
    session.call([&](Client& client) { result = client.retry(request_); });
    return print_changes(session, result);
  }

 private:
  Retry request_;
  std::vector<std::string> names_;
  SizeFlags size_;
  SelectionFlags selection_;
};

class ExtendCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.add("names", names_, "Workloads, or arrays");
    flags.add("--time", time_,
              formatted("{}. It takes the place of the old one, and counts from the same start", time_limit_help),
              Flags::Need::Required);
    selection_.declare(flags);
  }

  int run(Session& session) override {
    const Amend request{.selections = selection_.queries(session, names_), .time_limit_seconds = time_limit(time_)};
    Applied result;
    session.call([&](Client& client) { result = client.amend(request); });
    return print_changes(session, result);
  }

 private:
  std::vector<std::string> names_;
  std::string time_;
  SelectionFlags selection_;
};

class NodeCommand final : public Command {
 public:
  explicit NodeCommand(NodeControl::Action action) { request_.action = action; }

  void declare(Flags& flags) override {
    flags.add("names", request_.nodes, "Nodes", Flags::Need::Required);
    if (request_.action == NodeControl::Action::Drain)
      flags.add("--force", request_.force, "Kill their pods at once, without the grace period");
    if (request_.action != NodeControl::Action::Uncordon)
      flags.add("--reason", request_.reason, "Why, for `berth get nodes` to show");
    flags.dry_run(request_.dry_run, format_);
  }

  int run(Session& session) override {
    Applied result;
    session.call([&](Client& client) { result = client.control_nodes(request_); });
    print_warnings(result.warnings);
    if (result.outlook) {
      print_dry_run(*result.outlook, format_);
      return 0;
    }
    session.ensure_server();
    constexpr std::array done{"cordoned", "draining", "uncordoned"};
    for (const std::string& name : request_.nodes) {
      std::cout << "node/" << name << ' ' << done.at(static_cast<std::size_t>(request_.action)) << '\n';
    }
    return 0;
  }

 private:
  NodeControl request_;
  std::string format_;
};

}  // namespace

CommandPtr make_control(Control::Action action) { return std::make_unique<ControlCommand>(action); }
CommandPtr make_node_control(NodeControl::Action action) { return std::make_unique<NodeCommand>(action); }

CommandPtr make_extend() { return std::make_unique<ExtendCommand>(); }
CommandPtr make_retry() { return std::make_unique<RetryCommand>(); }

}  // namespace berth::tools
