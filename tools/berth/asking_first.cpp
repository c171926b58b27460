#include "tools/berth/asking_first.h"

#include "base/lookup.h"

namespace berth::tools {
namespace {

enum class Lane : std::uint8_t { Write, Engine, File };

class AskingFirst final : public Client {
 public:
  AskingFirst(const std::string& address, std::function<Client&()> file)
      : server_(connect(address)), file_(std::move(file)) {}

#define BERTH_VERB(method, route, audience, lane, summary, Result, ...)                          \
  Result method(__VA_OPT__(const __VA_ARGS__& request)) override {                               \
    return ask(route, Lane::lane, [&](Client& one) { return one.method(__VA_OPT__(request)); }); \
  }
#include <berth/verbs.def>

  CycleReport cycle(const Cycle& request) override { return file_().cycle(request); }
  WorkloadRecord await_change(const WorkloadRecord& seen) override { return file_().await_change(seen); }

 private:
  template <class Call>
  std::invoke_result_t<Call, Client&> ask(std::string_view route, Lane lane, const Call& call) {
    constexpr std::array look_at_the_state{"get", "describe", "top", "inventory"};
    if (lane != Lane::Engine && !contains(look_at_the_state, route)) return call(file_());
    try {
      return call(*server_);
    } catch (const Error&) {
      // It may be stopping, or older. If the fault is the question's, the file says so as well.
      return call(file_());
    }
  }

  std::unique_ptr<Client> server_;
  std::function<Client&()> file_;
};

}  // namespace

std::unique_ptr<Client> asking_server_first(const std::string& address, std::function<Client&()> file) {
  return std::make_unique<AskingFirst>(address, std::move(file));
}

}  // namespace berth::tools
