#include <filesystem>

#include "base/amount.h"
#include "base/vocabulary.h"
#include "storage/sql.h"
#include "tests/support/test_site.h"

namespace berth::testing {
namespace {

using storage::Failure;
using storage::Sql;

class Connection : public ::testing::Test {
 protected:
  Connection() { sql.run_script("PRAGMA journal_mode = WAL; CREATE TABLE notes (text UNIQUE)"); }
  void note(std::string_view text) { sql.run("INSERT INTO notes VALUES (?)", text); }
  std::string committed() const { return query_file(folder / "a.db", "SELECT text FROM notes"); }

  TemporaryFolder folder;
  Sql sql{folder / "a.db"};
};

TEST_F(Connection, TwoTextsAtOneAddressAreTwoStatements) {
  std::string text = "SELECT 1";
  EXPECT_EQ(sql.integer(text), 1);
  text.back() = '2';
  EXPECT_EQ(sql.integer(text), 2);
}

TEST_F(Connection, ValuesComeBackAsTheyWentAndOutliveTheirArguments) {
  const Time time = parse_time("2030-01-31T09:00:00.000001Z").value();
  const std::string odd("a\0'); DROP TABLE notes; --", 26);
  storage::Rows row = sql.query("SELECT ?, ?, ?, ?, ? IS NULL, ? IS NULL, ?", std::string(odd), unlimited, time,
                                Role::Launcher, storage::OrNull{""}, "", std::optional<int>());
  ASSERT_TRUE(row.next());
  EXPECT_EQ(row.text(), odd);
  EXPECT_EQ(row.integer(), unlimited);
  EXPECT_EQ(row.time(), time);
  EXPECT_EQ(row.named<Role>(), Role::Launcher);
  EXPECT_TRUE(row.flag());
  EXPECT_FALSE(row.flag());
  EXPECT_EQ(row.optional_small(), std::nullopt);
}

TEST_F(Connection, AStatementThatFailedCanRunAgain) {
  note("a");
  EXPECT_THROW(note("a"), Failure);
  note("b");
  EXPECT_EQ(committed(), "a b");
}

TEST_F(Connection, APartIsUndoneAloneAndLeavesNoSavepointOpen) {
  sql.begin(Sql::Lock::AtOnce);
  sql.begin_part();
  note("kept");
  sql.begin_part();
  note("undone");
  EXPECT_TRUE(sql.undo_part());
  EXPECT_FALSE(sql.try_script("RELEASE part1"));
  note("later");
  sql.keep_part();
  EXPECT_EQ(committed(), "");
  sql.commit();
  EXPECT_EQ(committed(), "kept later");
}

TEST_F(Connection, UndoingAPartTellsOfALostTransaction) {
  note("a");
  sql.begin(Sql::Lock::AtOnce);
  sql.begin_part();
  note("b");
  EXPECT_THROW(sql.run("INSERT OR ROLLBACK INTO notes VALUES ('a')"), Failure);
  EXPECT_FALSE(sql.undo_part());
  sql.rollback();
  note("c");
  EXPECT_EQ(committed(), "a c");
}

TEST_F(Connection, ACopyIsOneFileWithWhatIsStillInTheLog) {
  note("a");
  sql.copy_into(folder / "copy.db");
  EXPECT_EQ(query_file(folder / "copy.db", "SELECT text, journal_mode FROM notes, pragma_journal_mode"), "a|delete");
  EXPECT_FALSE(std::filesystem::exists(folder / "copy.db-wal"));
}

TEST_F(Connection, RunningAStatementInsideItselfIsAFaultOfOurs) {
  const storage::Rows outer = sql.query("SELECT 1");
  EXPECT_DEATH(sql.run("SELECT 1"), "not run again while its rows are being read");
}

}  // namespace

}  // namespace berth::testing
