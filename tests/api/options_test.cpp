#include "tests/support/test_site.h"

namespace berth::testing {
namespace {

class Options : public SiteTest {
 protected:
  using Verdict = CheckAnswer::Verdict;

  static std::string tiers(const std::string& migration, const std::string& more = "") {
    return object("ResourceFlavor", "reserved") + object("ResourceFlavor", "demand") +
           object("ResourceFlavor", "spot") + object("AdmissionCheck", "up", "controllerName: berth/manual") +
           queue("q", "reserved=1 demand=1 spot=1",
                 cat("concurrentAdmissionPolicy: {migration: {", migration, "}}", more));
  }

  /// A workload that can use only this flavor, and is named after it.
  static std::string filler(const std::string& flavor) {
    return object("Workload",
                  cat(flavor, ", annotations: {kueue.x-k8s.io/workload-allowed-resource-flavors: ", flavor, "}"),
                  cat("queueName: q, podSets: [", pod_set(1, "1"), "]"));
  }

  [[nodiscard]] std::string options() const {
    return sql("SELECT state || coalesce(':' || reason, '') FROM audit_options WHERE workload = 'w' ORDER BY rank");
  }

  void start_on_spot(const std::string& site, const std::string& more = "") {
    run(site + filler("reserved") + filler("demand"));
    run(workload("w", "q", 1, more));
    ASSERT_EQ(flavors("w"), "spot");
  }

  void end(const std::string& name) {
    succeeded(name);
    run();
  }

  const std::string upgrading = "mode: TryPreferredFlavors";
  const std::string preempting = ", preemption: {withinClusterQueue: LowerPriority}";
  const std::string checked_reservation =
      ", admissionChecksStrategy: {admissionChecks: [{name: up, onFlavors: [reserved]}]}";
};
INSTANTIATE_TEST_SUITE_P(, Options, ::testing::Bool());

TEST_P(Options, ItStartsOnSpotAndClimbsAsRoomAppears) {
  start_on_spot(tiers(upgrading));
  end("demand");
  EXPECT_EQ(options() + " " + reason("w"), "Pending QuotaReserved Evicted FlavorMigration");
  EXPECT_EQ(flavors("w"), "demand spot");
  stopped("w");
  EXPECT_EQ(options(), "Pending Admitted Deactivated:Migrated");
  run();
  end("reserved");
  stopped("w");
  EXPECT_EQ(options() + " " + flavors("w"), "Admitted Deactivated:Migrated Deactivated:Migrated reserved");
}

TEST_P(Options, ItSkipsWhatIsBelowTheTarget) {
  start_on_spot(tiers(upgrading + ", constraints: {lastAcceptableFlavorName: reserved}"));
  end("demand");
  EXPECT_EQ(options(), "Pending Deactivated:BelowTarget Admitted");
  end("reserved");
  stopped("w");
  EXPECT_EQ(flavors("w"), "reserved");
}

TEST_P(Options, TheFirstReadyWinsARaceAndLaterMovesOnlyToTheTarget) {
  apply(object("ResourceFlavor", "cloud") + tiers(upgrading) +
        queue("q", "reserved=1 demand=1 cloud=1 spot=1",
              "concurrentAdmissionPolicy: {migration: {mode: AllowUpgradesAboveTarget, constraints: "
              "{lastAcceptableFlavorName: reserved}}},"
              "admissionChecksStrategy: {admissionChecks: [{name: up, onFlavors: [demand, cloud, spot]}]}"));
  run(filler("reserved") + workload("w", "q", 1));
  EXPECT_EQ(flavors("w"), "cloud demand spot");
  EXPECT_THAT(refusal([&] { answer("w", "up", Verdict::Ready); }), HasSubstr("name one with --option"));
  answer("w", "up", Verdict::Ready, "cloud");
  run();
  EXPECT_EQ(options() + " " + flavors("w"), "Pending Deactivated:BelowTarget Admitted Deactivated:Outranked cloud");
  end("reserved");
  stopped("w");
  EXPECT_EQ(flavors("w"), "reserved");
}

TEST_P(Options, RetainFirstAdmissionNeverMoves) {
  start_on_spot(tiers("mode: RetainFirstAdmission"));
  end("reserved");
  EXPECT_EQ(options(), "Deactivated:NoMigration Deactivated:NoMigration Admitted");
}

TEST_P(Options, TheFallbackIsHeldBackForTwoHours) {
  run(tiers(upgrading + ", constraints: {explicitVariants: [{name: best, allowedResourceFlavors: [reserved]},"
                        "{name: fallback, allowedResourceFlavors: [demand], createDelaySeconds: 7200}]}") +
      filler("reserved") + workload("w", "q", 1));
  pass(2h - 1s);
  EXPECT_EQ(cycle().next_cycle_ms, 1000);
  EXPECT_EQ(options(), "Pending Scheduled");
  pass(1s);
  run();
  EXPECT_EQ(flavors("w"), "demand");
}

TEST_P(Options, ThereIsNoMigrationAfterTheFirstDay) {
  run(tiers(upgrading + ", constraints: {explicitOptions: [{name: best, allowedResourceFlavors: [reserved], "
                        "maxDeleteDelaySeconds: 86400},"
                        "{name: fallback, allowedResourceFlavors: [demand]}]}") +
      filler("reserved") + workload("w", "q", 1));
  EXPECT_EQ(sql("SELECT expires_at FROM audit_options WHERE workload = 'w' AND option = 'best'"),
            "2030-01-02T00:00:00.000000Z");
  pass(24h);
  end("reserved");
  EXPECT_EQ(options(), "Deactivated:Expired Admitted");
}

TEST_P(Options, TheGpusUpgradeWhileTheSharedFlavorAtItsQuotaStays) {
  const auto site = [](int fast) {
    return object(
        "ClusterQueue", "q",
        cat("namespaceSelector: {}, resourceGroups: [{coveredResources: [cpu], flavors: [{name: cores, resources: "
            "[{name: cpu, nominalQuota: 2}]}]},",
            "{coveredResources: [gpu], flavors: [{name: fast, resources: [{name: gpu, nominalQuota: ", fast, "}]},",
            "{name: slow, resources: [{name: gpu, nominalQuota: 1}]}]}], concurrentAdmissionPolicy: {migration: {mode: "
            "TryPreferredFlavors,",
            "constraints: {explicitVariants: [{name: a, allowedResourceFlavors: [fast, cores]}, {name: b, "
            "allowedResourceFlavors: [slow, cores]}]}}}"));
  };
  run(object("ResourceFlavor", "cores") + object("ResourceFlavor", "fast") + object("ResourceFlavor", "slow") +
      site(0) + object("LocalQueue", "q", "clusterQueue: q") +
      object(
          "Workload", "w",
          cat("queueName: q, podSets: [", pod_set(2, "1"), ", {name: gpus, template: {spec: {overhead: {gpu: 1}}}}]")));
  run(site(1));
  EXPECT_EQ(flavors("w"), "cores fast slow");
  EXPECT_EQ(database().top().queues.at(0).uses.at(0).second.used, "2");
  stopped("w");
  EXPECT_EQ(flavors("w"), "cores fast");
}

TEST_P(Options, TheRunningPodsNeverNoticeARejectedUpgrade) {
  start_on_spot(tiers(upgrading, checked_reservation));
  control(Control::Action::Cancel, "reserved");
  run();
  EXPECT_EQ(options(), "QuotaReserved Pending Admitted");
  answer("w", "up", Verdict::Rejected, "reserved");
  run();
  EXPECT_EQ(options() + " " + flavors("w"), "Deactivated:CheckRejected Pending Admitted spot");
  EXPECT_EQ(sql("SELECT attempt, state FROM audit_pods WHERE workload = 'w'"), "1|Running");
}

TEST_P(Options, TheNewPlaceIsLostOnlyToPreemption) {
  start_on_spot(tiers(upgrading));
  end("reserved");
  run(workload("urgent", "q", 1, "priority: 9"));
  EXPECT_EQ(flavors("urgent"), "");
  run(tiers(upgrading, preempting));
  EXPECT_EQ(reason("urgent"), "WaitingForPreemptedWorkloads");
  stopped("w");
  EXPECT_EQ(options(), "Pending Pending Pending");
  run();
  EXPECT_EQ(flavors("urgent") + " " + flavors("w"), "reserved spot");
}

TEST_P(Options, AHigherPriorityArrivalDoesNotSlipInBetween) {
  start_on_spot(tiers(upgrading));
  end("reserved");
  run(workload("urgent", "q", 1, "priority: 9"));
  stopped("w");
  run();
  EXPECT_EQ(flavors("w") + " " + flavors("urgent"), "reserved spot");
}

TEST_P(Options, OnlyOneOptionPreempts) {
  const std::string all_checked = preempting + ", admissionChecksStrategy: {admissionChecks: [{name: up}]}";
  run(tiers(upgrading, preempting) + filler("reserved") + filler("demand") + filler("spot"));
  run(tiers(upgrading, all_checked) + workload("w", "q", 1, "priority: 9"));
  stopped("reserved");
  run();
  EXPECT_EQ(states(), "reserved=Pending demand=Running spot=Running w=Reserved");
  pass(5min);
  run();
  EXPECT_EQ(states(), "reserved=Pending demand=Evicting spot=Running w=Reserved");
}

TEST_P(Options, AWishToUpgradeDoesNotBlockAStrictQueue) {
  run(tiers(upgrading, ", queueingStrategy: StrictFIFO") + filler("reserved"));
  run(workload("w", "q", 1) + workload("next", "q", 1));
  EXPECT_EQ(flavors("w") + " " + flavors("next"), "demand spot");
}

TEST_P(Options, OneThatSucceedsWhileBeingMovedIsNotRestarted) {
  start_on_spot(tiers(upgrading));
  end("reserved");
  succeeded("w");
  EXPECT_EQ(options() + flavors("w"),
            "Deactivated:WorkloadFinished Deactivated:WorkloadFinished Deactivated:WorkloadFinished");
}

TEST_P(Options, RejectingEveryOptionDeactivatesTheWorkloadUntilItIsReleased) {
  run(tiers(upgrading, ", admissionChecksStrategy: {admissionChecks: [{name: up}]}") + workload("w", "q", 1));
  answer("w", "up", Verdict::Retry, "reserved");
  EXPECT_EQ(flavors("w"), "demand spot");
  run();
  for (const char* option : {"reserved", "demand", "spot"}) answer("w", "up", Verdict::Rejected, option);
  EXPECT_EQ(states() + " " + reason("w"), "w=Held DeactivatedDueToAdmissionCheck");
  control(Control::Action::Release, "w");
  EXPECT_EQ(options(), "Pending Pending Pending");
}

TEST_P(Options, OptionsFollowTheClusterQueue) {
  start_on_spot(tiers(upgrading));
  apply(queue("q", "demand=1 reserved=1", "concurrentAdmissionPolicy: {migration: {mode: TryPreferredFlavors}}"));
  EXPECT_EQ(sql("SELECT option, state FROM audit_options WHERE workload = 'w' ORDER BY rank"),
            "demand|Pending reserved|Pending spot|Admitted");
  apply(queue("q", "demand=1 reserved=1"));
  end("demand");
  EXPECT_EQ(sql("SELECT option FROM audit_options WHERE workload = 'w' AND reason IS NULL"), "spot");
  stopped("w");
  run();
  EXPECT_EQ(flavors("w"), "demand");
}

TEST_P(Options, AnImportedHolderGetsItsOptionsAndCanUpgrade) {
  start_on_spot(tiers(upgrading));
  const TemporaryFolder elsewhere;
  const auto copy = Database::open(elsewhere / "berth.db");
  copy->apply({.files = {{"site", tiers(upgrading)}, {"w", database().get({.name = "w"})}}, .keep_status = true});
  copy->cycle({});
  EXPECT_EQ(query_file(elsewhere / "berth.db", "SELECT state FROM audit_options ORDER BY rank"),
            "QuotaReserved Pending Evicted");
}

TEST_P(Options, TheSchemaAllowsOneAdmittedOption) {
  start_on_spot(tiers(upgrading));
  EXPECT_ANY_THROW(query_file(path(), "UPDATE options SET state = 'Admitted', attempt = 1"));
}

TEST_P(Options, TheGateRefusesAPolicyByName) {
  EXPECT_THAT(refusal([&] { apply(configuration("featureGates: {ConcurrentAdmission: false}") + tiers(upgrading)); }),
              HasSubstr("ConcurrentAdmission"));
}

}  // namespace
}  // namespace berth::testing
