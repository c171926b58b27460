// What the fields of a Job and a JobSet mean, on a stopped clock.

#include <set>

#include "tests/support/test_site.h"

namespace berth::testing {
namespace {

/// Its pods run until the test ends them, or berth stops them.
class ManualExecutor final : public Executor {
 public:
  [[nodiscard]] std::string name() const override { return "manual"; }
  void start(const Launch& pod) override {
    if (!seen_.insert(pod.id).second) return;
    running[pod.id] = pod;
    events_.push_back({pod.id, PodEvent::Kind::Started, now});
  }
  void stop(const PodId& pod) override { end(pod, status_when_stopped); }
  std::vector<PodEvent> collect() override { return std::exchange(events_, {}); }
  [[nodiscard]] int descriptor() const override { return -1; }

  void end(const PodId& pod, int status) {
    events_.push_back({pod, PodEvent::Kind::Exited, now, status});
    running.erase(events_.back().id);
  }

  Time now;
  int status_when_stopped = 143;
  std::map<PodId, Launch> running;

 private:
  std::set<PodId> seen_;
  std::vector<PodEvent> events_;
};

std::string job_spec(const std::string& fields, const std::string& pod = "", const std::string& container = "") {
  return cat("{template: {spec: {containers: [{name: c, command: [x], resources: {requests: {cpu: 1}}, ", container,
             "}], ", pod, "}}, ", fields, "}");
}

std::string manifest(const std::string& kind, const std::string& name, const std::string& spec,
                     const std::string& annotations = "") {
  return cat("---\n{apiVersion: ", kind == "Job" ? "batch/v1" : "jobset.x-k8s.io/v1alpha2", ", kind: ", kind,
             ", metadata: {name: ", name, ", labels: {kueue.x-k8s.io/queue-name: q}, annotations: {", annotations,
             "}}, spec: ", spec, "}\n");
}

std::string entry(const std::string& name, const std::string& spec, const std::string& more = "") {
  return cat("{name: ", name, ", template: {spec: ", spec, "}, ", more, "}");
}

std::string job_set(const std::vector<std::string>& entries, const std::string& more, const std::string& name = "j",
                    const std::string& annotations = "") {
  return manifest("JobSet", name, cat("{replicatedJobs: [", join(entries, ", "), "], ", more, "}"), annotations);
}

std::string core(const std::string& kind, const std::string& name, const std::string& fields) {
  return cat("---\n{apiVersion: ", kind == "PriorityClass" ? "scheduling.k8s.io/v1" : "v1", ", kind: ", kind,
             ", metadata: {name: ", name, "}, ", fields, "}\n");
}

const std::string roomy_queue = object("ResourceFlavor", "f") + queue("q", "f=100");

std::string three_racks() {
  std::string nodes;
  for (int host = 0; host < 9; ++host) nodes += node(cat("b/r", host / 3 + 1, "/h", host), 1);
  return nodes;
}

class JobRules : public SiteTest {
 protected:
  void drive(const std::string& yaml = "") {
    if (!yaml.empty()) apply(yaml);
    executor.now = now();
    for (int i = 0; i < 4; ++i) database().drive(executor);
  }
  void wait(Duration time) {
    pass(time);
    drive();
  }
  void end(const std::string& pod_set, int rank, int status) {
    const auto found = std::ranges::find(executor.running, std::pair(pod_set, rank), [](const auto& each) {
      return std::pair(each.first.pod_set, each.first.rank);
    });
    ASSERT_NE(found, executor.running.end()) << pod_set << rank;
    executor.end(found->first, status);
    drive();
  }

  /// As in "main0/1 main1/2": the rank and the try.
  [[nodiscard]] std::string running() const {
    return sql("SELECT pod_set || rank || '/' || try FROM audit_pods WHERE ended_at IS NULL ORDER BY 1");
  }
  [[nodiscard]] std::string racks(const std::string& name) const {
    return sql(cat("SELECT 'r' || (substr(node, 2) / 3 + 1) FROM audit_pods WHERE ended_at IS NULL AND workload = '",
                   name, "' ORDER BY pod_set, task"));
  }
  [[nodiscard]] const Environment& variables() const {
    return executor.running.rbegin()->second.programs.back().environment;
  }

  ManualExecutor executor;
};
INSTANTIATE_TEST_SUITE_P(, JobRules, ::testing::Bool());

TEST_P(JobRules, AnExitCodeCanBeIgnoredOrFailAnIndexOrTheJob) {
  drive(
      roomy_queue +
      manifest("Job", "j", job_spec(R"(completionMode: Indexed, completions: 3, parallelism: 3, backoffLimitPerIndex: 1,
      podFailurePolicy: {rules: [{action: Ignore, onExitCodes: {operator: In, values: [3]}},
                                 {action: FailIndex, onExitCodes: {operator: In, values: [4]}},
                                 {action: FailJob, onExitCodes: {operator: NotIn, values: [1]}}]})")));
  for (const auto pause : {10s, 20s, 40s}) {
    end("main", 0, 3);
    wait(pause - 1s);
    EXPECT_EQ(running(), "main1/1 main2/1");
    wait(1s);
  }
  end("main", 1, 4);
  wait(1h);
  EXPECT_EQ(running(), "main0/4 main2/1");
  end("main", 2, 42);
  EXPECT_EQ(states(), "j=Failed");
  EXPECT_EQ(reason("j"), "PodFailurePolicy");
}

TEST_P(JobRules, AJobThatHasDoneEnoughStopsTheRest) {
  drive(roomy_queue + manifest("Job", "j", job_spec(R"(completionMode: Indexed, completions: 4, parallelism: 4,
                                                     successPolicy: {rules: [{succeededIndexes: "0,2-3", succeededCount: 2}]})")));
  end("main", 1, 0);
  end("main", 2, 0);
  EXPECT_EQ(states(), "j=Running");
  end("main", 0, 0);
  EXPECT_EQ(states(), "j=Succeeded");
  EXPECT_EQ(sql("SELECT state FROM audit_pods WHERE rank = 3"), "Stopped");
}

TEST_P(JobRules, EachReplicaHasDoneEnoughByItself) {
  drive(roomy_queue + job_set({entry("a", job_spec("parallelism: 2, successPolicy: {rules: [{succeededIndexes: '0'}]}"),
                                     "replicas: 2")},
                              "", "j", "berth/requeue: 'false'"));
  end("a", 0, 0);
  EXPECT_EQ(running(), "a2/1 a3/1");
  end("a", 2, 0);
  EXPECT_EQ(states(), "j=Succeeded");
}

TEST_P(JobRules, TheFirstRuleThatMatchesSaysWhetherAJobSetRestarts) {
  const std::string spec = job_spec("backoffLimit: 0");
  drive(roomy_queue + job_set({entry("a", spec), entry("b", spec)}, R"(failurePolicy: {maxRestarts: 1, rules: [
      {action: FailJobSet, onJobFailureReasons: [DeadlineExceeded]},
      {action: RestartJobSetAndIgnoreMaxRestarts, targetReplicatedJobs: [a]}]})"));
  end("a", 0, 1);
  end("a", 0, 1);
  EXPECT_EQ(running(), "");
  wait(10s);
  EXPECT_EQ(running(), "a0/3 b0/3");
  end("b", 0, 1);
  EXPECT_EQ(running(), "a0/4 b0/4");
  end("b", 0, 1);
  EXPECT_EQ(reason("j"), "BackoffLimitExceeded");
}

TEST_P(JobRules, APodThatExitsWith0AsItIsStoppedForARestartRunsAgain) {
  executor.status_when_stopped = 0;
  drive(roomy_queue + job_set({entry("a", job_spec("backoffLimit: 0")), entry("b", job_spec(""))},
                              "failurePolicy: {maxRestarts: 1}"));
  end("a", 0, 1);
  EXPECT_EQ(running(), "a0/2 b0/2");
}

TEST_P(JobRules, ADeadlineCountsFromItsJobsStartAndRestartsTheSet) {
  drive(roomy_queue + job_set({entry("a", job_spec("")), entry("b", job_spec("activeDeadlineSeconds: 60"),
                                                               "dependsOn: [{name: a, status: Complete}]")},
                              "failurePolicy: {maxRestarts: 1}"));
  for (const char* attempt : {"1", "2"}) {
    wait(1h);
    EXPECT_EQ(running(), cat("a0/", attempt));
    end("a", 0, 0);
    wait(59s);
    EXPECT_EQ(running(), cat("b0/", attempt));
    wait(1s);
  }
  EXPECT_EQ(reason("j"), "DeadlineExceeded");
}

TEST_P(JobRules, ARunningPodStaysForItsTolerationSeconds) {
  drive(roomy_queue + node("b/r/h1", 1) +
        manifest("Job", "j", job_spec("", "tolerations: [{key: hot, operator: Exists, tolerationSeconds: 60}]")));
  const std::string tainted = node("b/r/h1", 1, "spec: {taints: [{key: hot, effect: NoExecute}]}");
  drive(tainted);
  wait(50s);
  drive(node("b/r/h1", 1));
  drive(tainted);
  wait(59s);
  EXPECT_EQ(running(), "main0/1");
  wait(1s);
  EXPECT_EQ(running(), "");
  drive(node("b/r/h2", 1));
  EXPECT_EQ(sql("SELECT node FROM audit_pods WHERE ended_at IS NULL"), "h2");
}

TEST_P(JobRules, EachWayToNameANodeAlsoChoosesItsFlavor) {
  drive(object("ResourceFlavor", "one", "nodeLabels: {rack: r1}") +
        object("ResourceFlavor", "two", "nodeLabels: {rack: r2}") + queue("q", "one=9 two=9") + node("b/r1/h1", 9) +
        node("b/r2/h2", 9) + node("b/r2/h3", 9));
  const auto affinity = [](const std::string& term) {
    return cat("affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{", term,
               ", operator: In, values: [h3]}]}]}}}");
  };
  drive(manifest("Job", "a", job_spec("", "nodeName: h3")) +
        manifest("Job", "b", job_spec("", "nodeSelector: {kubernetes.io/hostname: h3}")) +
        manifest("Job", "c", job_spec("", affinity("matchFields: [{key: metadata.name"))) +
        manifest("Job", "d", job_spec("", affinity("matchExpressions: [{key: kubernetes.io/hostname"))));
  EXPECT_EQ(sql("SELECT node FROM audit_pods"), "h3 h3 h3 h3");
  EXPECT_THAT(apply(manifest("Job", "e", job_spec("", "nodeName: h9"))).warnings,
              ::testing::Contains("this site has no node h9"));
}

struct OwnDomains : JobRules {
  void check_replicas_keep_apart() {
    const std::string own_rack = "alpha.jobset.sigs.k8s.io/exclusive-topology: rack";
    const std::string pair = job_spec("parallelism: 2, completions: 3");
    drive(three_racks() + job_set({entry("a", pair, "replicas: 2")}, "", "first", own_rack));
    EXPECT_EQ(racks("first"), "r1 r1 r2 r2");
    drive(job_set({entry("x", job_spec("")), entry("y", job_spec(""))}, "", "second", own_rack));
    EXPECT_EQ(racks("second"), "");
    end("a", 2, 0);
    EXPECT_EQ(racks("first"), "r1 r1 r2 r2");
    drive(node("b/r2/h3", 1, "spec: {taints: [{key: out, effect: NoExecute}]}"));
    EXPECT_EQ(racks("first"), "r1 r1 r2 r2");
    EXPECT_EQ(sql("SELECT DISTINCT attempt FROM audit_pods"), "1");
    control(Control::Action::Cancel, "first");
    drive();
    const auto second = split(racks("second"), ' ');
    EXPECT_EQ(std::set(second.begin(), second.end()).size(), 2);
  }
};
INSTANTIATE_TEST_SUITE_P(, OwnDomains, ::testing::Bool());

TEST_P(OwnDomains, WithATopology) {
  apply(rack_flavor() + queue("q", "racks=100"));
  check_replicas_keep_apart();
}

TEST_P(OwnDomains, WithLabelsAlone) {
  apply(roomy_queue);
  check_replicas_keep_apart();
}

TEST_P(JobRules, AJobWaitsForItsConfigMapAndReadsItAtEachStart) {
  drive(
      roomy_queue +
      manifest("Job", "j",
               job_spec("completions: 3", "",
                        R"(envFrom: [{prefix: P_, configMapRef: {name: m}}, {configMapRef: {name: no, optional: true}}],
      env: [{name: P_B, value: $(P_A)!}, {name: C, valueFrom: {configMapKeyRef: {name: m, key: B}}}])")));
  EXPECT_EQ(reason("j"), "WaitingForConfigMap");
  drive(core("ConfigMap", "m", "data: {A: a}"));
  EXPECT_THAT(database().why({"j"}).summary, HasSubstr("ConfigMap default/m has no key B"));
  drive(core("ConfigMap", "m", "data: {A: a, B: b}"));
  EXPECT_EQ(cat(variables().at("P_A"), variables().at("P_B"), variables().at("C")), "aa!b");
  remove("cm", "m");
  end("main", 0, 0);
  EXPECT_EQ(reason("j"), "WaitingForConfigMap");
  drive(core("ConfigMap", "m", "data: {B: new}"));
  EXPECT_EQ(variables().at("C"), "new");
}

TEST_P(JobRules, VariablesTellOfThePodAndItsPlaceInTheSet) {
  const auto label = [](const std::string& key) {
    return cat("fieldRef: {fieldPath: \"metadata.labels['", key, "']\"}");
  };
  const std::map<std::string, std::string> expected{
      {label("jobset.sigs.k8s.io/job-global-index"), "2"},
      {label("jobset.sigs.k8s.io/job-group-index"), "1"},
      {label("jobset.sigs.k8s.io/global-replicas"), "3"},
      {label("batch.kubernetes.io/job-name"), "j-b-1"},
      {label("jobset.sigs.k8s.io/job-key"), "3afa2b914bbed00f7bb0a3507f09cf9ed971dae0"},
      {label("jobset.sigs.k8s.io/coordinator"), "h1"},
      {"fieldRef: {fieldPath: status.podIP}", "h1"},
      {"fieldRef: {fieldPath: spec.serviceAccountName}", "default"},
      {"resourceFieldRef: {resource: requests.cpu, divisor: 300m}", "4"},
      {"resourceFieldRef: {resource: limits.cpu}", "8"},
      {"resourceFieldRef: {resource: requests.memory}", "0"}};
  std::vector<std::string> env;
  env.reserve(expected.size());
  for (const auto& [source, value] : expected)
    env.push_back(cat("{name: V", env.size(), ", valueFrom: {", source, "}}"));
  drive(roomy_queue + node("b/r/h1", 8) +
        job_set({entry("a", job_spec("")),
                 entry("b", job_spec("", "", cat("env: [", join(env, ", "), "]")), "replicas: 2, groupName: g")},
                "coordinator: {replicatedJob: a}"));
  int number = 0;
  for (const auto& [source, value] : expected) EXPECT_EQ(variables().at(cat("V", number++)), value) << source;
}

TEST_P(JobRules, APriorityClassCountsOnceAndBelowAWorkloadPriorityClass) {
  const std::string urgent = manifest("Job", "a", job_spec("", "priorityClassName: urgent"));
  EXPECT_THAT(apply(urgent).warnings.at(0), HasSubstr("PriorityClass urgent does not exist"));
  std::string labelled = manifest("Job", "c", job_spec("", "priorityClassName: urgent"));
  labelled.insert(labelled.find("kueue.x-k8s.io/queue-name"), "kueue.x-k8s.io/priority-class: low, ");
  drive(roomy_queue + core("PriorityClass", "urgent", "value: 900") +
        core("PriorityClass", "usual", "value: 5, globalDefault: true") +
        "---\n{apiVersion: kueue.x-k8s.io/v1beta2, kind: WorkloadPriorityClass, metadata: {name: low}, value: 1}\n" +
        urgent + manifest("Job", "b", job_spec("")) + labelled);
  EXPECT_EQ(apply(core("PriorityClass", "urgent", "value: 7") + urgent).changes.back().action, "unchanged");
  EXPECT_EQ(sql("SELECT priority FROM audit_workloads ORDER BY name"), "900 5 1");
}

TEST_P(JobRules, ALimitRangeGivesDefaultsOnceAndSetsBounds) {
  const auto range = [](const std::string& cpu) {
    return core("LimitRange", "l",
                cat("spec: {limits: [{type: Container, defaultRequest: {cpu: ", cpu, "}, max: {cpu: 4}}]}"));
  };
  const auto job = [](const std::string& name, const std::string& resources) {
    return manifest("Job", name,
                    cat("{template: {spec: {containers: [{name: c, command: [x], resources: {", resources, "}}]}}}"));
  };
  drive(roomy_queue + range("2") + job("a", "") + job("b", "limits: {cpu: 3}"));
  EXPECT_EQ(sql("SELECT requested_cpu FROM audit_pods ORDER BY workload"), "2.0 3.0");
  EXPECT_EQ(executor.running.begin()->second.cpu_limit_millis, 4000);
  EXPECT_EQ(apply(range("1") + job("a", "")).changes.back().action, "unchanged");
  EXPECT_THAT(refusal([&] { apply(job("c", "requests: {cpu: 5}")); }),
              HasSubstr("by LimitRange l, each container may have at most 4 cpu"));
}

}  // namespace
}  // namespace berth::testing
