// A program as one could write it against the first release, with every header that had. It must go on compiling and
// running, so it is never brought up to date.

#include <berth/account.h>
#include <berth/argument_vector.h>
#include <berth/client.h>
#include <berth/database.h>
#include <berth/descriptor.h>
#include <berth/executor.h>
#include <berth/server.h>

#include <iostream>

namespace {

class InstantExecutor final : public berth::Executor {
 public:
  [[nodiscard]] std::string name() const override { return "instant"; }
  void start(const berth::Launch& pod) override {
    events_.push_back({pod.id, berth::PodEvent::Kind::Exited, std::chrono::system_clock::now(), 0});
  }
  void stop(const berth::PodId& /*pod*/) override {}
  std::vector<berth::PodEvent> collect() override { return std::exchange(events_, {}); }
  [[nodiscard]] int descriptor() const override { return quiet_.get(); }

 private:
  berth::Descriptor quiet_{berth::checked(open("/dev/null", O_RDONLY), "open /dev/null")};
  std::vector<berth::PodEvent> events_;
};

}  // namespace

int main(int /*count*/, char** arguments) try {
  const auto site = berth::Database::open(arguments[1]);
  berth::Job job{{"a", "default"}, "default", {"true"}};
  job.dry_run = true;
  const berth::Outlook outlook = site->submit(job).outlook.value();
  const berth::Outlook::Start& start = outlook.starts.at(0);
  job.dry_run = false;
  site->submit(job);
  InstantExecutor executor;
  site->drive(executor);
  site->drive(executor);

  const berth::WorkloadRecord record = site->workloads({"Workload", "a"}).at(0);
  const auto& [name, space] = start.workload;
  const auto [user, uid, gid, home] = berth::find_account("0").value();
  std::vector<std::string> words{berth::shell_quoted(user)};
  std::cout << space << '/' << name << ' ' << record.state << ' ' << berth::argument_vector(words)[0] << ' '
            << (record.submitted_by == berth::user_name(geteuid())) << berth::read_file("/dev/null") << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
