#pragma once

// Seeded sites and jobs.

#include <regex>

#include "tests/simulation/random_rules.h"
#include "tests/support/chance.h"
#include "tests/support/test_site.h"

namespace berth::testing {

/// Makes up a site, edits of it, and workloads for it, all from one seed.
class RandomSite {
 public:
  explicit RandomSite(Chance& chance)
      : chance_(chance),
        queues_(chance.between(1, 4)),
        hosts_(chance.one_in(4) ? 0 : chance.between(2, 6)),
        on_racks_(hosts_ > 0 && !chance.one_in(4)),
        has_rules_(!chance.one_in(3)) {}

  [[nodiscard]] int hosts() const { return hosts_; }
  [[nodiscard]] bool on_racks() const { return on_racks_; }

  std::string whole() {
    std::string site = any_configuration() + object("AdmissionCheck", "ok", "controllerName: berth/manual") + cohort();
    site += on_racks_ ? rack_flavor() + object("ResourceFlavor", "other", "nodeLabels: {block: b0}, topologyName: dc")
                      : object("ResourceFlavor", "racks") + object("ResourceFlavor", "other");
    for (int i = 0; i < hosts_; ++i) site += host(i, "");
    for (int i = 0; i < queues_; ++i) site += any_queue(i, "None");
    return site + (has_rules_ ? any_rule(chance_, hosts_) : "");
  }

  std::string edit() {
    if (has_rules_ && chance_.one_in(2)) return any_rule(chance_, hosts_);
    if (chance_.one_in(5)) return cohort();
    return any_queue(chance_.between(0, queues_ - 1), chance_.one_of({"None", "None", "None", "Hold", "HoldAndDrain"}));
  }

  /// One that the snapshot follows in place: other amounts for a queue that is otherwise as it was last made up, a
  /// LocalQueue's stopPolicy, or a node's label; or one more queue or node.
  std::string small_edit(Chance& chance) const {
    const std::string name = cat("q", chance.between(0, queues_ - 1));
    const std::string stop = cat("stopPolicy: ", chance.one_of({"None", "None", "None", "Hold", "HoldAndDrain"}));
    if (chance.one_in(6))
      return queue("spare", "racks=1", chance.one_of({"cohortName: root", "cohortName: root", "stopPolicy: None"}));
    if (hosts_ > 0 && chance.one_in(6)) return node(cat("b0/r0/h", chance.one_of({"05", "11"})), 3);
    if (chance.one_in(4)) return object("LocalQueue", name, cat("clusterQueue: ", name, ", ", stop));
    const std::string known = host(chance.between(0, std::max(hosts_, 1) - 1), "");
    if (hosts_ > 0 && chance.one_in(4))
      return std::regex_replace(known, std::regex("pool:"), cat("note: n", chance.between(0, 9), ", pool:"));
    const std::string amount = cat("racks, resources: [{name: cpu, nominalQuota: ", chance.between(0, 6));
    const std::string edited =
        std::regex_replace(latest_.at(name), std::regex(R"(racks, resources: [^0-9]*[0-9])"), amount);
    return std::regex_replace(edited, std::regex("stopPolicy: [A-Za-z]+"), stop);
  }

  /// Every queue open and every node well.
  std::string all_clear() {
    std::string site;
    for (int i = 0; i < hosts_; ++i) site += host(i, "spec: {unschedulable: false}");
    for (int i = 0; i < queues_; ++i) site += any_queue(i, "None");
    return site;
  }

  static std::string host(int number, const std::string& more) {
    return node(cat("b", number / 4, "/r", number / 2, "/h", number), 2 + number % 3, more);
  }

  /// It has its uid, so that two databases that import it are equal.
  std::string any_workload(const std::string& name) {
    if (chance_.one_in(5)) return any_job(name);
    const int pods = chance_.between(1, 4);
    std::string request =
        !on_racks_ ? "" : chance_.one_of({"", "required: rack", "preferred: rack", "unconstrained: true"});
    std::string leader;
    std::string least;
    if (request.ends_with("rack") && chance_.one_in(4)) {
      request += ", podSetGroupName: g";
      leader = ", " + pod_set(1, "1", cat("name: leader, topologyRequest: {", request, "}"));
    } else if (on_racks_ && pods % 2 == 0 && chance_.one_in(3)) {
      request += cat(request.empty() ? "" : ", ", "podSetSliceRequiredTopology: rack, podSetSliceSize: 2");
    }
    if (chance_.one_in(5)) least = ", minCount: 1";
    std::string spec = cat("queueName: q", chance_.between(0, queues_ - 1));
    spec += cat(", priority: ", chance_.between(0, 2));
    spec += cat(", podSets: [",
                pod_set(pods, cat(chance_.between(1, 2)), cat("topologyRequest: {", request, "}", least)), leader, "]");
    if (chance_.one_in(has_rules_ ? 2 : 4))
      spec += cat(", maximumExecutionTimeSeconds: ", chance_.one_of({20, 90, 300}));
    return by(chance_.one_of({"ann", "ann", "bob"}), object("Workload", cat(name, ", uid: ", name), spec));
  }

  /// Often an array, and often after some of the `earlier` workloads.
  Job any_command(const std::string& name, int earlier) {
    Job job{.name = {name}, .queue = cat("q", chance_.between(0, queues_ - 1)), .command = {"true"}};
    job.pods = chance_.between(1, 2);
    job.priority = cat(chance_.between(0, 2));
    if (chance_.one_in(3)) job.time_limit_seconds = chance_.one_of({20, 90});
    if (chance_.one_in(2)) job.array = {0, 1, 2};
    if (chance_.one_in(2)) job.array_limit = chance_.between(1, 2);
    job.exclusive = chance_.one_in(5);
    job.spread = chance_.one_in(4);
    if (chance_.one_in(4)) job.requeue = chance_.one_in(2);
    if (chance_.one_in(6)) job.not_before = "2030-01-01T00:04:00Z";
    if (hosts_ > 1 && chance_.one_in(6)) job.excluded_nodes = {"h0"};
    job.starts_afresh = chance_.one_in(3);
    if (has_rules_) job.reservation = maybe(4, "r0");
    job.title = maybe(2, "same");
    job.singleton = !job.title.empty() && chance_.one_in(3);
    for (int i = earlier > 0 ? chance_.between(0, 2) : 0; i > 0; --i) {
      const std::string target = cat("w", chance_.between(std::max(0, earlier - 5), earlier - 1));
      job.after.push_back({target, static_cast<Job::After::On>(chance_.between(0, 2))});
    }
    return job;
  }

 private:
  std::string maybe(int one_in, const std::string& text) { return chance_.one_in(one_in) ? text : ""; }

  std::string any_job(const std::string& name) {
    std::string job = cat("{apiVersion: batch/v1, kind: Job, metadata: {name: ", name, ", uid: ", name);
    job += cat(", labels: {kueue.x-k8s.io/queue-name: q", chance_.between(0, queues_ - 1), "}}");
    job += cat(", spec: {parallelism: ", chance_.between(1, 3));
    job += maybe(2, cat(", completions: ", chance_.between(1, 5)));
    return job + ", backoffLimit: 1, template: {spec: {containers: [{resources: {requests: {cpu: 1}}}]}}}}";
  }

  std::string any_configuration() {
    std::string fields =
        "waitForPodsReady: {timeout: 5m, requeuingStrategy: {backoffBaseSeconds: 5, backoffLimitCount: 1}}";
    fields += maybe(3, ", fairSharing: {preemptionStrategies: [LessThanOrEqualToFinalShare, LessThanInitialShare]}");
    fields += maybe(3, ", admissionFairSharing: {usageHalfLifeTime: 2m, usageSamplingInterval: 1m}");
    fields += maybe(4, ", featureGates: {TASBalancedPlacement: true}");
    return configuration(fields);
  }

  std::string cohort() {
    const std::string quotas = cpu_quotas(cat("racks=", chance_.between(0, 3)));
    return object("Cohort", "inner", quotas + maybe(2, ", parentName: root"));
  }

  std::string any_queue(int number, const std::string& stop_policy) {
    std::string quotas = cat("racks=", chance_.between(0, 6));
    quotas += maybe(2, cat(" other=", chance_.between(0, 6)));
    std::string more = cat("stopPolicy: ", stop_policy);
    more += chance_.one_of({"", ", cohortName: root", ", cohortName: root", ", cohortName: inner"});
    more += cat(", preemption: {withinClusterQueue: ",
                chance_.one_of({"Never", "LowerPriority", "LowerOrNewerEqualPriority"}));
    if (has_rules_) more += maybe(3, ", minimumRunSeconds: 45");
    more +=
        cat(", reclaimWithinCohort: ",
            chance_.one_of({"Never", "LowerPriority", "Any", "Any, borrowWithinCohort: {policy: LowerPriority}"}), "}");
    more += cat(", queueingStrategy: ", chance_.one_of({"BestEffortFIFO", "BestEffortFIFO",
                                                        has_rules_ ? "Backfill, promiseScope: Site" : "BestEffortFIFO",
                                                        "StrictFIFO", "Backfill"}));
    if (has_rules_) more += any_user_rules(chance_);
    more += maybe(10, ", defaultExecutionTimeSeconds: 150");
    more += maybe(4, cat(", fairSharing: {weight: ", chance_.between(0, 2), "}"));
    more += maybe(4, ", admissionScope: {admissionMode: UsageBasedAdmissionFairSharing}");
    more += maybe(5, ", admissionChecksStrategy: {admissionChecks: [{name: ok, onFlavors: [racks]}]}");
    more += maybe(3, cat(", concurrentAdmissionPolicy: {migration: {mode: ",
                         chance_.one_of({"TryPreferredFlavors", "TryPreferredFlavors", "RetainFirstAdmission"}), "}}"));
    return latest_[cat("q", number)] = queue(cat("q", number), quotas, more);
  }

  Chance& chance_;
  int queues_;
  int hosts_;
  bool on_racks_;
  bool has_rules_;
  std::map<std::string, std::string> latest_;  ///< Of each queue.
};

}  // namespace berth::testing
