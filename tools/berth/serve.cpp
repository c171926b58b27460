#include <berth/server.h>
#include <sys/resource.h>

#include "engine/model/quantity.h"
#include "engine/model/time.h"
#include "executors/local/local_executor.h"
#include "tools/berth/commands.h"
#include "tools/berth/moment.h"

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
    flags.add("--listen", options_.listen, "Also serve the API and the dashboard at HOST:PORT, to those with a token");
    flags.add("--tls-cert", options_.tls_certificate, "With --listen: the certificate and its chain, as PEM");
    flags.add("--tls-key", options_.tls_key, "Its key");
    flags.add("--allow-plain-http", options_.allow_plain_http, "Listen beyond loopback without TLS");
    flags.add("--client-timeout", timeout_, "How long a client may be silent, or read nothing (default: 30s)");
    flags.add("--audit-group", options_.audit_group, "Let this group read the database, and no others");
  }

  int run(Session& session) override {
    if (!session.globals().now.empty()) throw UsageError("a server keeps the real time, so --now cannot be used");
    options_.database = session.database_path();
    if (options_.database.empty())
      throw UsageError("a server is running at " + session.globals().server + "; name a database with --db");
    if (options_.tls_certificate.empty() != options_.tls_key.empty() ||
        (options_.listen.empty() && !options_.tls_key.empty())) {
      throw UsageError("--tls-cert and --tls-key go together, and with --listen");
    }
    using std::chrono::milliseconds;
    if (!idle_.empty()) options_.exit_when_idle = std::chrono::ceil<milliseconds>(duration("--exit-when-idle", idle_));
    options_.client_timeout = std::chrono::ceil<milliseconds>(duration("--client-timeout", timeout_));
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
  std::string timeout_ = "30s";
  std::string log_limit_ = "256Mi";
};

}  // namespace

CommandPtr make_serve() { return std::make_unique<ServeCommand>(); }

}  // namespace berth::tools
