#include <berth/server.h>
#include <sys/resource.h>

#include "engine/model/quantity.h"
#include "engine/model/time.h"
#include "executors/local/local_executor.h"
#include "tools/berth/commands.h"

namespace berth::tools {
namespace {

/// Each pod and each waiting client takes a descriptor.
void raise_descriptor_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 65536));
  setrlimit(RLIMIT_NOFILE, &limit);
}

class ServeCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.choice("--executor", executor_, {"local", "none"},
                 "Who runs the pods: this machine (the default), or an outside launcher");
    flags.add("--socket", options_.socket,
              "Where to listen (default: beside the database); commands find /run/berth/socket by themselves");
    flags.add("--log-limit", log_limit_,
              "The most that is kept of each pod's stdout, and of its stderr (default: 256Mi)");
    flags.add("--exit-when-idle", idle_,
              "Exit after this long without work, as in 60s, and give way to any other server");
  }

  int run(Session& session) override {
    if (!session.globals().now.empty()) throw UsageError("a server keeps the real time, so --now cannot be used");
    options_.database = session.database_path();
    if (options_.database.empty())
      throw UsageError("a server is running at " + session.globals().server + "; name a database with --db");
    if (!idle_.empty()) {
      const auto limit = engine::parse_duration(idle_);
      if (!limit) throw UsageError("--exit-when-idle: " + idle_ + " is not a duration, such as 60s");
      options_.exit_when_idle = std::chrono::ceil<std::chrono::milliseconds>(*limit);
    }
    raise_descriptor_limit();
    std::optional<local::LocalExecutor> local;
    if (executor_ == "local") {
      const auto limit = engine::Quantity::parse(log_limit_);
      if (!limit || *limit < engine::Quantity())
        throw UsageError("--log-limit: " + log_limit_ + " is not a size, such as 256Mi");
      options_.executor = &local.emplace(local::LocalExecutor::Options{
          state_folder(options_.database) + "/pods", {own_program, supervise_argument}, limit->amount("")});
    }
    serve(options_);
    return 0;
  }

 private:
  ServerOptions options_;
  std::string executor_ = "local";
  std::string idle_;
  std::string log_limit_ = "256Mi";
};

}  // namespace

CommandPtr make_serve() { return std::make_unique<ServeCommand>(); }

}  // namespace berth::tools
