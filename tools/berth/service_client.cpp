#include "tools/berth/service_client.h"

#include <unistd.h>

#include <filesystem>
#include <functional>
#include <thread>
#include <utility>

#include "base/job_variables.h"
#include "base/text.h"
#include "tools/berth/output.h"
#include "tools/berth/session.h"

namespace berth::tools {
namespace {

void until_taken(const std::function<void()>& call) {
  std::optional<std::chrono::steady_clock::time_point> give_up_at;
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(100))) {
    try {
      return call();
    } catch (const Error& error) {
      if (error.code() != Error::Code::Unreachable) throw;
      if (!give_up_at) give_up_at = std::chrono::steady_clock::now() + std::chrono::seconds(15);
      if (std::chrono::steady_clock::now() > give_up_at)
        throw Error(
            error.code(),
            formatted("the site's server is down ({}); {}", error.what(),
                      has_service() ? "see: systemctl status berth"
                                    : "a job on another machine needs it to --listen at an address that it can reach"));
    }
  }
}

template <class Result>
Result when_taken(const auto& call) {
  if constexpr (std::is_void_v<Result>) {
    until_taken(call);
  } else {
    Result result{};
    until_taken([&] { result = call(); });
    return result;
  }
}

class ServiceClient final : public Client {
 public:
  explicit ServiceClient(std::unique_ptr<Client> server) : server_(std::move(server)) {}

#define BERTH_VERB(method, route, audience, lane, summary, Result, ...)              \
  Result method(__VA_OPT__(const __VA_ARGS__& request)) override {                   \
    return when_taken<Result>([&] { return server_->method(__VA_OPT__(request)); }); \
  }
#include <berth/verbs.def>

  CycleReport cycle(const Cycle& request) override {
    return when_taken<CycleReport>([&] { return server_->cycle(request); });
  }

  /// The job runs on however long the server is away, so whoever waits for it does too.
  WorkloadRecord await_change(const WorkloadRecord& seen) override {
    for (bool has_told = false;;) {
      try {
        return when_taken<WorkloadRecord>([&] { return server_->await_change(seen); });
      } catch (const Error& error) {
        if (error.code() != Error::Code::Unreachable || (!has_service() && variable(site_variable).empty())) throw;
        if (!std::exchange(has_told, true)) print_warnings({"the site's server is down; waiting for it to return"});
      }
    }
  }

 private:
  std::unique_ptr<Client> server_;
};

}  // namespace

bool has_service() {
  const auto exists = [](const std::filesystem::path& path) { return access(path.c_str(), F_OK) == 0; };
  // After a boot, only the second tells until the service has started.
  return exists(std::filesystem::path(service_socket).parent_path()) ||
         (exists("/var/lib/berth") && exists("/usr/lib/berth/pod-keeper"));
}

std::unique_ptr<Client> riding_out_restarts(std::unique_ptr<Client> server) {
  return std::make_unique<ServiceClient>(std::move(server));
}

}  // namespace berth::tools
