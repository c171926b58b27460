// apply, import, delete and export.

#include <iostream>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "tools/berth/commands.h"
#include "tools/berth/dry_run.h"
#include "tools/berth/files.h"
#include "tools/berth/heap.h"
#include "tools/berth/job_site.h"
#include "tools/berth/object_name.h"
#include "tools/berth/output.h"

namespace berth::tools {
namespace {

void print(const Applied& result) {
  print_warnings(result.warnings);
  for (const auto& [kind, name, action] : result.changes) {
    std::cout << lowercase(kind) << (name.empty() ? "" : "/") << name << ' ' << action
              << (result.outlook ? " (dry run)\n" : "\n");
  }
}

class ApplyCommand final : public Command {
 public:
  explicit ApplyCommand(bool keep_status) { request_.keep_status = keep_status; }

  void declare(Flags& flags) override {
    flags.add("-f,--filename", paths_, files_help, Flags::Need::Required);
    flags.add("--force", request_.force, "Change a Topology even if that evicts workloads");
    if (!request_.keep_status)
      flags.add("--all-env", all_env_,
                "Give each workload in the files your whole environment, which is stored sealed");
    flags.dry_run(request_.dry_run, format_);
  }

  int run(Session& session) override {
    prefer_huge_pages();
    request_.files = read_files(paths_);
    request_.space = session.space();
    if (all_env_) request_.sealed_environment = whole_environment();
    Applied result;
    session.call([&](Client& client) { result = client.apply(request_); });
    if (result.changes.empty()) result.warnings.emplace_back("the input has no object");
    if (!format_.empty()) result.changes.clear();
    print(result);
    if (result.outlook) print_dry_run(*result.outlook, format_);
    return 0;
  }

 private:
  Apply request_;
  bool all_env_ = false;
  std::string format_;
  std::vector<std::string> paths_;
};

class DeleteCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.add("kind", request_.kind, "A kind, or KIND/NAME");
    flags.add("names", request_.names, "The objects' names");
    flags.add("-f,--filename", paths_, files_help);
    flags.add("--force", request_.force,
              "Kill the pods of these workloads, or on these nodes, without the grace period");
  }

  int run(Session& session) override {
    request_.space = session.space();
    if (contains(request_.kind, '/')) take_kind_from_names(session);
    if (request_.names.empty() && is_configuration(request_.kind)) request_.names.emplace_back();
    if (request_.names.empty() && (paths_.empty() || !request_.kind.empty()))
      throw UsageError("give a kind and names, as in: berth delete wl NAME; or give -f");
    request_.files = read_files(paths_);
    session.call([&](Client& client) { print(client.remove(request_)); });
    session.ensure_server();
    return 0;
  }

 private:
  /// Each is KIND/NAME, as `get -o name` prints them; after the first, the kind may be left out.
  void take_kind_from_names(const Session& session) {
    const Query first = in_session({.kind = request_.kind}, session, false);
    for (std::string& name : request_.names) {
      const Query next = contains(name, '/') ? in_session({.kind = name}, session, false)
                                             : Query{.kind = first.kind, .name = name, .space = first.space};
      if (kind_named(next.kind) != kind_named(first.kind) || next.space != first.space)
        throw UsageError("delete one kind at a time, in one namespace");
      name = next.name;
    }
    request_.kind = first.kind;
    request_.space = first.space;
    request_.names.insert(request_.names.begin(), first.name);
  }

  Delete request_;
  std::vector<std::string> paths_;
};

class ExportCommand final : public Command {
 public:
  void declare(Flags& flags) override { flags.output(format_, "json"); }

  int run(Session& session) override {
    const std::string everything = session.reader().export_all();
    std::cout << (format_ == "yaml" ? to_yaml(Json::parse(everything)) : everything + "\n");
    return 0;
  }

 private:
  std::string format_;
};

}  // namespace

CommandPtr make_apply(bool keep_status) { return std::make_unique<ApplyCommand>(keep_status); }
CommandPtr make_delete() { return std::make_unique<DeleteCommand>(); }
CommandPtr make_export() { return std::make_unique<ExportCommand>(); }

}  // namespace berth::tools
