#include "api/transaction/site_store.h"
#include "tests/support/test_site.h"

namespace berth::testing {
namespace {

TEST(Assertions, AFailedOneStopsTheProcessBeforeItCommits) {
  const TemporaryFolder folder;
  Database::open(folder / "a.db")->apply({.files = {{.text = queue("q", "f=1") + workload("a", "q", 1)}}});
  const auto go_behind_the_snapshots_back = [&] {
    api::SiteStore store(folder / "a.db");
    store.write("test", [&] {
      store.file().set("half", "made");
      const engine::Workload& only = store.state().site().workloads.begin()->second;
      store.state().amend(only).conditions.set_true(engine::condition::finished, "Succeeded", store.now());
    });
  };
  EXPECT_DEATH(go_behind_the_snapshots_back(), "a finished workload is in no queue; stopping without a commit");
  EXPECT_EQ(query_file(folder / "a.db",
                       "SELECT state FROM audit_workloads UNION ALL SELECT value FROM settings WHERE key = 'half'"),
            "Pending");
}

}  // namespace

}  // namespace berth::testing
