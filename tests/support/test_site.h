#pragma once

// Short ways to write a site, and to ask its file what has happened.

#include <berth/database.h>
#include <gmock/gmock.h>

#include <filesystem>

#include "base/text.h"
#include "base/time.h"

namespace berth::testing {

using namespace std::chrono_literals;
using ::testing::HasSubstr;

// Manifests, one line each. `more` is added to the spec, as in "cohortName: lab".
std::string object(const std::string& kind, const std::string& name, const std::string& spec = "");
std::string configuration(const std::string& fields);

/// `quotas` is flavors with their cpu, as in "reserved=2 spot=8".
std::string cpu_quotas(const std::string& quotas);

/// A ClusterQueue and a LocalQueue of that name.
std::string queue(const std::string& name, const std::string& quotas, const std::string& more = "");

/// `cpu` is for each pod.
std::string pod_set(int count, const std::string& cpu, const std::string& more = "");
std::string workload(const std::string& name, const std::string& queue, int cpu, const std::string& more = "");
std::string gang(const std::string& name, const std::string& queue, int pods, const std::string& request,
                 const std::string& more = "");

/// For an import: the same workload, as if that user had submitted it.
std::string by(const std::string& user, const std::string& workload);

/// A Budget or a NodeReservation.
std::string rule(const std::string& kind, const std::string& name, const std::string& spec);

/// `path` is "block/rack/host".
std::string node(const std::string& path, int cpu, const std::string& more = "");

/// The Topology `dc` of blocks, racks and hosts, and the flavor `racks` on it.
std::string rack_flavor();

class TemporaryFolder {
 public:
  explicit TemporaryFolder(const std::filesystem::path& parent = std::filesystem::temp_directory_path());
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] std::string operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

/// Runs SQL on a connection of its own. Columns are joined by "|" and rows by " ".
std::string query_file(const std::string& path, const std::string& sql);

/// The message with which the call is refused.
std::string refusal(const std::function<void()>& call);

/// A real database file on a stopped clock, used through the public interface. Every test runs twice: with one
/// process that keeps its snapshot, and with a restart before every call.
class SiteTest : public ::testing::TestWithParam<bool> {
 protected:
  Database& database();
  [[nodiscard]] std::string path() const { return folder_ / "berth.db"; }
  void pass(Duration time) { now_ += time; }
  [[nodiscard]] Time now() const { return now_; }

  Applied apply(const std::string& yaml) { return database().apply({{{"test.yaml", yaml}}}); }
  Applied import(const std::string& yaml) {
    return database().apply({.files = {{"test.yaml", yaml}}, .keep_status = true});
  }
  void remove(const std::string& kind, const std::string& name) { database().remove({.kind = kind, .names = {name}}); }
  void control(Control::Action action, const std::string& name, const std::string& priority = "") {
    database().control({action, {{name}}, priority});
  }
  void answer(const std::string& name, const std::string& check, CheckAnswer::Verdict verdict,
              const std::string& option = "") {
    database().answer({{name}, check, verdict, option});
  }
  CycleReport cycle() { return database().cycle({}); }

  /// Applies, runs a cycle, and reports all that are admitted as started.
  void run(const std::string& yaml = "");
  void stopped(const std::string& name) { database().report({{name}, Report::Event::Stopped}); }
  void succeeded(const std::string& name) { database().report({{name}, Report::Event::Succeeded}); }

  [[nodiscard]] std::string sql(const std::string& query) const { return query_file(path(), query); }

  /// As in "a=Running b=Pending", in order of creation.
  [[nodiscard]] std::string states() const;
  [[nodiscard]] std::string reason(const std::string& name) const;

  /// What it holds now, as in "h1:2 h2:1" and "spot".
  [[nodiscard]] std::string hosts(const std::string& name) const;
  [[nodiscard]] std::string flavors(const std::string& name) const;

 private:
  TemporaryFolder folder_;
  Time now_ = parse_time("2030-01-01T00:00:00Z").value();
  std::unique_ptr<Database> database_;
};

#define SITE_TESTS(Suite)     \
  struct Suite : SiteTest {}; \
  INSTANTIATE_TEST_SUITE_P(, Suite, ::testing::Bool(), [](const auto& run) { return run.param ? "Restarted" : "Kept"; })

}  // namespace berth::testing
