#include "storage/condition_text.h"
#include "storage/store.h"
#include "tests/support/test_site.h"

namespace berth::testing {
namespace {

using storage::Store;

TEST(OpenFile, TellsOfAnothersCommitAndNotOfItsOwn) {
  const TemporaryFolder folder;
  Store one(folder / "a.db");
  Store other(folder / "a.db");
  const auto write = [](Store& store) {
    const bool changed = store.begin(Store::Access::Write);
    store.set("count", store.setting("count") + "x");
    store.commit({.at = wall_time()});
    return changed;
  };
  write(one);
  EXPECT_FALSE(write(one));
  write(other);
  EXPECT_TRUE(write(one));
  EXPECT_EQ(other.setting("count"), "xxxx");
}

TEST(OpenFile, AServerKeepsOtherWritersOutAndSaysWhereItIs) {
  const TemporaryFolder folder;
  Store client(folder / "a.db");
  {
    Store server(folder / "a.db");
    server.lock().serve("unix:/there");
    EXPECT_THAT(refusal([&] { client.begin(Store::Access::Write); }), HasSubstr("it is at unix:/there"));
  }
  EXPECT_EQ(client.lock().server(), std::nullopt);
}

TEST(OpenFile, NoWriteGoesToAFileThatHasLostItsName) {
  const TemporaryFolder folder;
  Store store(folder / "a.db");
  std::filesystem::rename(folder / "a.db-wal", folder / "aside");
  EXPECT_THROW(store.begin(Store::Access::Write), storage::Failure);
}

TEST(ConditionText, ReadsBackWhateverAMessageHolds) {
  engine::Conditions conditions;
  conditions.set_true("Note", "a\tb", Time(), "\\n\n\t\\");
  const engine::Conditions read = storage::read_conditions(storage::write_conditions(conditions));
  EXPECT_EQ(read.all().at(0).reason, "a\tb");
  EXPECT_EQ(read.all().at(0).message, "\\n\n\t\\");
}

}  // namespace

}  // namespace berth::testing
