#include <berth/executors.h>
#include <berth/server.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/descriptor.h"
#include "base/log.h"
#include "base/quantity.h"
#include "base/time.h"
#include "tools/berth/commands.h"
#include "tools/berth/heap.h"
#include "tools/berth/moment.h"

namespace berth::tools {
namespace {

void raise_soft_limit(int resource, rlim_t wanted) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0) return;
  limit.rlim_cur = std::max(limit.rlim_cur, std::min(limit.rlim_max, wanted));
  setrlimit(resource, &limit);
}

/// For a unit of Type=notify. libsystemd has no static build, and its protocol is this one datagram.
void tell_systemd_ready() {
  const char* name = std::getenv("NOTIFY_SOCKET");
  if (!name) return;
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::size_t length = std::string_view(name).copy(address.sun_path, sizeof address.sun_path);
  if (name[0] == '@') address.sun_path[0] = '\0';
  constexpr std::string_view message = "READY=1";
  const Descriptor line(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  // Another program's socket may have come down with the environment, so a failure is none of ours.
  sendto(line.get(), message.data(), message.size(), 0, reinterpret_cast<const sockaddr*>(&address),
         static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + length));
}

class ServeCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.choice("--executor", executor_, {"local", "nomad", "none"},
                 "Who runs the pods: this machine (the default), Nomad at NOMAD_ADDR, or an outside launcher");
    flags.choice("--nomad-driver", driver_, {"raw_exec", "docker"},
                 "With docker, each pod runs in its image (default: raw_exec)");
    flags.choice("--containers", containers_, {"podman"},
                 "Run each container that has an image in it (default: only the jobs with --image)");
    flags.add("--nomad-memory", memory_, "What a pod that asks for no memory gets, and is limited to (default: 256Mi)");
    flags.add("--socket", options_.socket,
              "Where to listen (default: beside the database); commands find /run/berth/socket by themselves");
    flags.add("--log-limit", log_limit_,
              "The most that is kept of each pod's stdout, and of its stderr (default: 256Mi)");
    flags.add("--pod-processes", most_processes_,
              "The most processes and threads of a pod (default: a quarter of the machine's)", 1);
    flags.add("--exit-when-idle", idle_,
              "Exit after this long without work, as in 60s, and give way to any other server");
    flags.add("--listen", options_.listen, "Also serve the API and the dashboard at HOST:PORT, to those with a token");
    flags.add("--advertise", options_.advertise,
              "With --listen: the URL at which jobs on other machines find this server (default: that of --listen)");
    flags.add("--tls-cert", options_.tls_certificate, "With --listen: the certificate and its chain, as PEM");
    flags.add("--tls-key", options_.tls_key, "Its key");
    flags.add("--allow-plain-http", options_.allow_plain_http, "Listen beyond loopback without TLS");
    flags.add("--client-timeout", timeout_, "How long a client may be silent, or read nothing (default: 30s)");
    flags.choice("--log-level", log_level_, "The least that the server logs (default: info)");
    flags.choice("--log-format", log_format_, "With json, each line of its log is an object (default: text)");
    flags.add("--audit-group", options_.audit_group, "Let this group read the database, and no others");
    flags.add("--backup-dir", options_.backups.folder, "Keep verified copies of the database in this folder");
    flags.add("--backup-every", backup_interval_, "How often to make one (default: 1h)");
    flags.add("--backup-keep", backups_kept_, "How many to keep (default: 5)", 1);
  }

  int run(Session& session) override {
    if (!session.globals().now.empty()) throw UsageError("a server keeps the real time, so --now cannot be used");
    options_.database = session.needed_file();
    if (options_.tls_certificate.empty() != options_.tls_key.empty() ||
        (options_.listen.empty() && !options_.tls_key.empty())) {
      throw UsageError("--tls-cert and --tls-key go together, and with --listen");
    }
    if (!options_.advertise.empty() &&
        (options_.listen.empty() || !options_.advertise.starts_with(options_.tls_key.empty() ? "http://" : "https://")))
      throw UsageError(
          "--advertise goes with --listen, and is https://HOST:PORT with --tls-cert, or else http://HOST:PORT");
    using std::chrono::milliseconds;
    if (!idle_.empty()) options_.exit_when_idle = std::chrono::ceil<milliseconds>(duration("--exit-when-idle", idle_));
    options_.client_timeout = std::chrono::ceil<milliseconds>(duration("--client-timeout", timeout_));
    if (options_.backups.folder.empty() && (backups_kept_ || !backup_interval_.empty()))
      throw UsageError("--backup-every and --backup-keep need --backup-dir");
    if (!backup_interval_.empty())
      options_.backups.every = std::chrono::ceil<milliseconds>(duration("--backup-every", backup_interval_));
    options_.backups.keep = backups_kept_.value_or(options_.backups.keep);
    configure_log(log_level_.value_or(LogLevel::Info), log_format_.value_or(LogFormat::Text));
    prefer_huge_pages();
    // Each pod and each waiting client takes a descriptor.
    raise_soft_limit(RLIMIT_NOFILE, 65536);
    // For the pods, since RDMA locks its buffers.
    raise_soft_limit(RLIMIT_MEMLOCK, RLIM_INFINITY);
    options_.on_ready = tell_systemd_ready;
    const std::unique_ptr<Executor> executor = make_executor();
    options_.executor = executor.get();
    serve(options_);
    return 0;
  }

 private:
  static std::int64_t bytes(std::string_view flag, const std::string& given, std::int64_t least) {
    const auto size = Quantity::parse(given);
    if (size < Quantity(least))
      throw UsageError(formatted("{}: {} is not a size of at least {} bytes, such as 256Mi", flag, given, least));
    return size->amount("");
  }

  [[nodiscard]] std::unique_ptr<Executor> make_executor() const {
    if (most_processes_ && executor_ != "local") throw UsageError("--pod-processes is for the local executor");
    if (!containers_.empty() && (executor_ == "none" || (executor_ == "nomad" && driver_ != "raw_exec")))
      throw UsageError("--containers is for the local executor, and for Nomad with raw_exec");
    if (executor_ == "none") return nullptr;
    const std::int64_t log_limit = bytes("--log-limit", log_limit_, 0);
    state_folder(options_.database);
    if (executor_ == "local")
      return make_local_executor({.database = options_.database,
                                  .fork_server = {own_program, supervise_argument},
                                  .log_limit_bytes = log_limit,
                                  .cgroup = variable("BERTH_POD_CGROUP"),
                                  .most_processes = most_processes_.value_or(0),
                                  .berth_program = std::filesystem::read_symlink(own_program),
                                  .uses_all_images = !containers_.empty()});
    return make_nomad_executor({.database = options_.database,
                                .driver = driver_,
                                .log_limit_bytes = log_limit,
                                .default_memory_bytes = bytes("--nomad-memory", memory_, 10 << 20),
                                .berth_program = std::filesystem::read_symlink(own_program),
                                .uses_all_images = !containers_.empty()});
  }

  ServerOptions options_;
  std::string executor_ = "local";
  std::optional<LogLevel> log_level_;
  std::optional<LogFormat> log_format_;
  std::optional<int> most_processes_;
  std::string idle_;
  std::string driver_ = "raw_exec";
  std::string containers_;
  std::string memory_ = "256Mi";
  std::string backup_interval_;
  std::optional<int> backups_kept_;
  std::string timeout_ = "30s";
  std::string log_limit_ = "256Mi";
};

}  // namespace

CommandPtr make_serve() { return std::make_unique<ServeCommand>(); }

}  // namespace berth::tools
