#include "tests/support/test_site.h"

namespace berth::testing {
namespace {

SITE_TESTS(Topology);

const std::string racks = rack_flavor() + queue("q", "racks=99") + node("b1/r1/h1", 3) + node("b1/r1/h2", 3) +
                          node("b1/r2/h3", 2) + node("b1/r2/h4", 2) + node("b1/r2/h5", 1) + node("b2/r3/h6", 2);
const std::string not_ready = "conditions: [{type: Ready, status: 'False'}]";
const char* const live_pods =
    "SELECT rank || '@' || node || '#' || try FROM audit_pods WHERE ended_at IS NULL ORDER BY rank";

TEST_P(Topology, ConsecutiveRanksFillEachSlice) {
  run(racks + gang("a", "q", 8,
                   "required: block, podsetSliceRequiredTopologyConstraints: [{topology: rack, size: 4}, {topology: "
                   "kubernetes.io/hostname, size: 2}]"));
  EXPECT_EQ(sql("SELECT domain FROM audit_pods ORDER BY rank"),
            "b1/r1/h1 b1/r1/h1 b1/r1/h2 b1/r1/h2 b1/r2/h3 b1/r2/h3 b1/r2/h4 b1/r2/h4");
  EXPECT_EQ(sql("SELECT levels, level_values, path FROM audit_assignments LIMIT 1"),
            R"(["kubernetes.io/hostname"]|["h1"]|b1/r1/h1)");
}

std::string flavor_and_queue(const std::string& name, const std::string& labels, const std::string& levels) {
  return object("Topology", name, cat("levels: [", levels, "]")) + queue(name, name + "=99") +
         object("ResourceFlavor", name, cat("nodeLabels: {", labels, "}, topologyName: ", name));
}

TEST_P(Topology, FlavorsSeeEachOthersPodsAtWhateverLevelTheyEnd) {
  apply(node("b1/r1/h1", 1) + node("b1/r1/h2", 1) + node("b1/r2/h3", 1) + node("b1/r2/h4", 1) +
        flavor_and_queue("rack", "pool: racks", "{nodeLabel: rack}") +
        flavor_and_queue("twin", "block: b1", "{nodeLabel: rack}") +
        flavor_and_queue("block", "pool: racks", "{nodeLabel: block}") +
        flavor_and_queue("host", "pool: racks", "{nodeLabel: kubernetes.io/hostname}"));
  for (const char* first : {"rack", "block", "host"}) {
    for (const char* second : {"rack", "twin", "block", "host"}) {
      SCOPED_TRACE(cat(first, " and then ", second));
      run(gang("a", first, 2, "unconstrained: true"));
      run(gang("b", second, 2, "unconstrained: true"));
      run(gang("c", second, 2, "unconstrained: true"));
      EXPECT_EQ(sql("SELECT node FROM audit_pods WHERE ended_at IS NULL ORDER BY 1"), "h1 h2 h3 h4");
      EXPECT_EQ(states(), "a=Running b=Running c=Pending");
      succeeded("a");
      run();
      EXPECT_EQ(sql("SELECT count(*) FROM audit_pods WHERE ended_at IS NULL"), "4");
      for (const char* name : {"b", "c"}) succeeded(name);
      for (const char* name : {"a", "b", "c"}) remove("workload", name);
    }
  }
}

TEST_P(Topology, TwoFlavorsDoNotGiveAwayOneRackInOneRound) {
  run(node("b1/r1/h1", 1) + node("b1/r2/h2", 1) + flavor_and_queue("x", "pool: racks", "{nodeLabel: rack}") +
      flavor_and_queue("y", "pool: racks", "{nodeLabel: rack}") + gang("a", "x", 1, "") + gang("b", "y", 1, ""));
  EXPECT_EQ(sql("SELECT node FROM audit_pods ORDER BY 1"), "h1 h2");
}

TEST_P(Topology, SevenLayersOnEightLevels) {
  std::string site =
      object("ResourceFlavor", "deep", "nodeLabels: {l0: x}, topologyName: deep") + queue("q", "deep=999");
  std::string levels = "{nodeLabel: l0}";
  std::vector<std::string> layers;
  for (int level = 1; level < 8; ++level) {
    levels += cat(", {nodeLabel: l", level, "}");
    layers.push_back(cat("{topology: l", level, ", size: ", 128 >> level, "}"));
  }
  for (int host = 0; host < 128; ++host) {
    std::string labels = "l0: x";
    for (int level = 1; level < 8; ++level) labels += cat(", l", level, ": d", host >> (7 - level));
    site += cat("---\n{apiVersion: v1, kind: Node, metadata: {name: n", host, ", labels: {", labels,
                "}}, status: {allocatable: {cpu: ", host == 3 ? 0 : 1, "}}}\n");
  }
  run(site + object("Topology", "deep", cat("levels: [", levels, "]")) +
      gang("a", "q", 64, cat("required: l0, podsetSliceRequiredTopologyConstraints: [", join(layers, ", "), "]")));
  EXPECT_EQ(sql("SELECT count(DISTINCT node), min(0 + substr(node, 2)) FROM audit_pods"), "64|64");
}

TEST_P(Topology, AFailedNodeIsReplacedWithinTheRackAndOnlyItsPodsRestart) {
  for (const auto& fail : std::vector<std::function<void()>>{
           [&] { apply(node("b1/r2/h4", 2, not_ready)); }, [&] { remove("node", "h4"); },
           [&] { apply(node("b1/r2/h4", 2, "spec: {taints: [{key: bad, effect: NoExecute}]}")); },
           [&] {
             database().control_nodes({NodeControl::Action::Drain, {"h4"}});
           }}) {
    run(racks + node("b1/r2/h5", 0) + gang("a", "q", 3, "required: rack"));
    ASSERT_EQ(hosts("a"), "h3:2 h4:1");
    apply(node("b1/r2/h5", 1));
    fail();
    run();
    EXPECT_EQ(hosts("a"), "h3:2 h5:1");
    EXPECT_EQ(sql(live_pods), "0@h3#1 1@h3#1 2@h5#2");
    succeeded("a");
    remove("wl", "a");
  }
  EXPECT_EQ(sql("SELECT sum(evictions) FROM audit_workloads"), "0");
}

TEST_P(Topology, AnImportedWorkloadIsRepairedByTheNextFullCycle) {
  const TemporaryFolder elsewhere;
  const auto origin = Database::open(elsewhere / "berth.db");
  origin->apply({{{"site", racks + gang("a", "q", 4, "required: rack")}}});
  origin->cycle({1});
  apply(racks + node("b1/r2/h4", 2, not_ready) + node("b1/r2/h5", 2));
  import(origin->get({}));
  database().cycle({9});
  EXPECT_EQ(states() + " " + hosts("a"), "a=Running h3:2 h4:2");
  EXPECT_EQ(cycle().repaired, 1);
  EXPECT_EQ(hosts("a"), "h3:2 h5:2");
}

TEST_P(Topology, WithoutRoomForARepairItIsEvictedAndPlacedAnew) {
  run(racks + gang("a", "q", 5, "required: rack"));
  run(node("b1/r2/h4", 2, not_ready));
  EXPECT_EQ(reason("a"), "NodeFailures");
  stopped("a");
  run();
  EXPECT_EQ(hosts("a"), "h1:3 h2:2");
}

TEST_P(Topology, ACordonSparesWhatRunsAndSurvivesApplyingTheSiteAgain) {
  run(racks + gang("a", "q", 1, "required: rack"));
  database().control_nodes({NodeControl::Action::Cordon, {"h6"}});
  run(racks + gang("b", "q", 1, "required: rack"));
  EXPECT_EQ(hosts("a") + " " + hosts("b"), "h6:1 h5:1");
  database().control_nodes({NodeControl::Action::Uncordon, {"h6"}});
  run(gang("c", "q", 1, "required: rack"));
  EXPECT_EQ(hosts("c"), "h6:1");
}

TEST_P(Topology, OnlyAnEditOfTheListedLevelsEvictsAndItNeedsForce) {
  run(racks + gang("a", "q", 2, "required: rack"));
  run(object("Topology", "dc", "levels: [{nodeLabel: rack}, {nodeLabel: kubernetes.io/hostname}]"));
  EXPECT_EQ(states(), "a=Running");
  const std::string no_hosts = object("Topology", "dc", "levels: [{nodeLabel: block}, {nodeLabel: rack}]");
  EXPECT_THAT(refusal([&] { apply(no_hosts); }), HasSubstr("would evict 1 workload; use --force"));
  database().apply({.files = {{"", no_hosts}}, .force = true});
  run();
  EXPECT_EQ(reason("a"), "TopologyChanged");
  stopped("a");
  run();
  EXPECT_EQ(hosts("a") + " " + sql(live_pods), "r3:2 0@h6#1 1@h6#1");
}

TEST_P(Topology, TheFlavorNamesTheNodesItLeavesOut) {
  apply(racks + "---\n{apiVersion: v1, kind: Node, metadata: {name: stray, labels: {pool: racks, block: b1}}}\n");
  EXPECT_THAT(database().describe({"rf", "racks"}),
              HasSubstr(R"("nodes":6,"nodesLeftOut":[{"name":"stray","reason":"lacks the label rack"}])"));
}

TEST_P(Topology, AGangBindsWholeAndLaterOnesLeaveItItsRoom) {
  run(object("ResourceFlavor", "plain") + queue("q", "plain=99") + node("b1/r1/h1", 4) + workload("first", "q", 2));
  pass(1s);
  run(gang("wide", "q", 4, ""));
  pass(1s);
  run(workload("late", "q", 1));
  EXPECT_EQ(states() + " " + reason("late"), "first=Running wide=Admitted late=Admitted WaitingForNodes");
  succeeded("first");
  run();
  EXPECT_EQ(states(), "first=Succeeded wide=Running late=Admitted");
}

TEST_P(Topology, PodsOfAPlainFlavorTakeTheTightestNodeAndPlacementSeesThem) {
  run(racks + object("ResourceFlavor", "plain") + queue("p", "plain=99") + gang("plain", "p", 1, ""));
  EXPECT_EQ(sql(live_pods), "0@h5#1");
  run(gang("a", "q", 11, "required: block"));
  EXPECT_EQ(states(), "plain=Running a=Pending");
  succeeded("plain");
  run();
  EXPECT_EQ(states(), "plain=Succeeded a=Running");
}

}  // namespace
}  // namespace berth::testing
