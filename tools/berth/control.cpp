// cancel, hold, release and priority; cordon, drain and uncordon.

#include <array>
#include <iostream>

#include "tools/berth/commands.h"
#include "tools/berth/dry_run.h"
#include "tools/berth/output.h"

namespace berth::tools {
namespace {

class ControlCommand final : public Command {
 public:
  explicit ControlCommand(Control::Action action) { request_.action = action; }

  void declare(Flags& flags) override {
    if (request_.action == Control::Action::Cancel)
      flags.add("--force", request_.force, "Kill at once, without the grace period");
    if (request_.action != Control::Action::SetPriority)
      return flags.add("names", names_, "Workloads", Flags::Need::Required);
    flags.add("name", names_.emplace_back(), "A workload", Flags::Need::Required);
    flags.add("priority", request_.priority, "A number, or a WorkloadPriorityClass", Flags::Need::Required);
  }

  int run(Session& session) override {
    for (const std::string& name : names_) request_.workloads.push_back(session.workload_name(name));
    Applied result;
    session.call([&](Client& client) { result = client.control(request_); });
    print_warnings(result.warnings);
    session.ensure_server();
    for (const Applied::Change& each : result.changes)
      std::cout << "workload/" << each.name << ' ' << each.action << '\n';
    return 0;
  }

 private:
  Control request_;
  std::vector<std::string> names_;
};

class NodeCommand final : public Command {
 public:
  explicit NodeCommand(NodeControl::Action action) { request_.action = action; }

  void declare(Flags& flags) override {
    flags.add("names", request_.nodes, "Nodes", Flags::Need::Required);
    if (request_.action == NodeControl::Action::Drain)
      flags.add("--force", request_.force, "Kill their pods at once, without the grace period");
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

}  // namespace berth::tools
