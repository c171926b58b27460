
#include "base/descriptor.h"
#include "base/json.h"
#include "tests/support/test_site.h"

namespace berth::testing {
namespace {

std::vector<std::string> recorded_cases() {
  std::FILE* unzipped = popen("gzip -dc '" TEST_DATA "/decisions.jsonl.gz'", "r");
  auto lines = split(trim(read_all(fileno(unzipped), "the cases")), '\n');
  EXPECT_EQ(pclose(unzipped), 0);
  return lines;
}

/// Both sides are reduced to sorted lines of text.
std::set<std::string> expected_facts(const Json& expect) {
  std::set<std::string> facts;
  for (const auto& victim : expect["evicted"].items())
    facts.insert(cat(victim.key(), " evicted ", victim.value().get<std::string>()));
  for (const auto& holder : expect["reserved"].items()) {
    facts.insert(cat(holder.key(), " in ", holder.value()["clusterQueue"].get<std::string>(),
                     holder.value()["admitted"] ? " admitted" : ""));
    for (const Json& set : holder.value()["podSets"]) {
      const std::string name = cat(holder.key(), " ", set["name"].get<std::string>(), " ");
      facts.insert(name + set["count"].dump());
      for (const auto& flavor : set["flavors"].items())
        facts.insert(cat(name, flavor.key(), "=", flavor.value().get<std::string>()));
      if (set["topology"].is_null()) continue;
      for (const Json& domain : set["topology"]["domains"])
        facts.insert(name + domain["values"].dump() + domain["count"].dump());
    }
  }
  return facts;
}

std::set<std::string> stored_facts(const std::string& path) {
  const std::string lines = query_file(path, R"(SELECT group_concat(fact, char(10)) FROM (
      WITH held AS (SELECT r.*, namespace || '/' || name AS who
                    FROM reservations AS r JOIN workloads_with_status ON id = workload WHERE held_until IS NULL),
           sets AS (SELECT s.*, who || ' ' || name || ' ' AS which
                    FROM held JOIN reserved_pod_sets AS s USING (workload, attempt))
      SELECT who || ' in ' || cluster_queue || iif(admitted_at IS NULL, '', ' admitted') AS fact FROM held
      UNION SELECT which || pods FROM sets
      UNION SELECT which || resource || '=' || flavor FROM sets JOIN reserved_resources USING (workload, attempt)
            WHERE pod_set = position
      UNION SELECT which || level_values || d.pods FROM sets JOIN reserved_domains AS d USING (workload, attempt)
            WHERE pod_set = sets.position AND replaced_at IS NULL
      UNION SELECT namespace || '/' || name || ' evicted ' || coalesce(detail ->> 'preemptionReason', reason)
            FROM audit_events WHERE action = 'Evicted'))");
  const auto facts = lines.empty() ? std::vector<std::string>() : split(lines, '\n');
  return {facts.begin(), facts.end()};
}

std::unique_ptr<Database> imported(const std::string& path, const std::string& now, const std::string& text) {
  auto database = Database::open(path, {now});
  database->apply({.files = {{"case", text}}, .keep_status = true});
  return database;
}

/// Some cases are exported after their first round, and the copy has to keep step with the original.
TEST(RecordedDecisions, AreMadeAgainAlsoAfterAnExport) {
  const auto lines = recorded_cases();
  ASSERT_GT(lines.size(), 200);
  for (const std::string& line : lines) {
    const Json recorded = Json::parse(line);
    SCOPED_TRACE(recorded["name"].get<std::string>());
    const TemporaryFolder folder;
    const auto original =
        imported(folder / "a.db", recorded["now"], Json{{"kind", "List"}, {"items", recorded["objects"]}}.dump());
    original->cycle({1});
    if (const std::int64_t rest = recorded["rounds"].get<int>() - 1; rest > 0) {
      const auto copy = imported(folder / "b.db", recorded["now"], original->export_all());
      EXPECT_EQ(copy->export_all(), original->export_all());
      original->cycle({rest});
      copy->cycle({rest});
      EXPECT_EQ(copy->export_all(), original->export_all());
    }
    EXPECT_EQ(stored_facts(folder / "a.db"), expected_facts(recorded["expect"]));
  }
}

}  // namespace
}  // namespace berth::testing
