// No field of a job is dropped in silence.

#include <berth/error.h>
#include <gmock/gmock.h>

#include "manifests/definition.h"
#include "manifests/manifest.h"

namespace berth::manifests {
namespace {

using ::testing::HasSubstr;

struct Parts {
  std::string set, entry, job, pod_metadata, pod, container;
};

/// Its warnings, or why it is refused.
std::string said_of(const Parts& parts) try {
  const std::string text =
      cat("{apiVersion: jobset.x-k8s.io/v1alpha2, kind: JobSet, metadata: {name: train}, spec: {replicatedJobs: [",
          "{name: a, template: {spec: {template: {metadata: {", parts.pod_metadata, "}, spec: {containers: [{name: c, ",
          parts.container, "}], ", parts.pod, "}}, ", parts.job, "}}, ", parts.entry, "}], ", parts.set, "}}");
  return join(read_manifests({{"f.yaml", text}}, Purpose::Apply, "default").warnings, "\n");
} catch (const Error& error) {
  return cat("refused: ", error.what());
}

std::string field_ref(const std::string& path) {
  return cat("env: [{name: A, valueFrom: {fieldRef: {fieldPath: \"", path, "\"}}}]");
}

TEST(JobFields, OneThatNobodyListedIsWarnedOfAtEveryLevel) {
  for (const Parts& parts : std::vector<Parts>{{.set = "novel: 1"},
                                               {.set = "failurePolicy: {novel: 1}"},
                                               {.set = "failurePolicy: {rules: [{action: FailJobSet, novel: 1}]}"},
                                               {.set = "successPolicy: {novel: 1}"},
                                               {.set = "startupPolicy: {novel: 1}"},
                                               {.entry = "novel: 1"},
                                               {.job = "novel: 1"},
                                               {.job = "podFailurePolicy: {novel: 1}"},
                                               {.job = "successPolicy: {rules: [{succeededCount: 1, novel: 1}]}"},
                                               {.pod_metadata = "annotations: {example.com/novel: a}"},
                                               {.pod = "novel: 1"},
                                               {.container = "novel: 1"},
                                               {.container = "ports: [{novel: 1}]"},
                                               {.container = "envFrom: [{novel: 1}]"}})
    EXPECT_THAT(said_of(parts), ::testing::AllOf(::testing::StartsWith("JobSet: "), HasSubstr("novel")));
}

TEST(JobFields, WhatIsNotActedOnIsNamedWithWhatToDoInstead) {
  EXPECT_THAT(said_of({.container = "ports: [{hostPort: 80}]"}), HasSubstr("hostPort"));
  EXPECT_THAT(said_of({.pod = "priority: 5"}), HasSubstr("priority; name a class"));
  EXPECT_THAT(said_of({.pod_metadata = "labels: {kueue.x-k8s.io/queue-name: q}"}), HasSubstr("queue-name on a pod"));
  EXPECT_THAT(
      said_of({.job = "podFailurePolicy: {rules: [{action: FailJob, onPodConditions: [{type: DisruptionTarget}]}]}"}),
      HasSubstr("FailJob on DisruptionTarget is not acted on"));
  for (const Parts& parts : std::vector<Parts>{{.set = "network: {enableDNSHostnames: true}"},
                                               {.pod = "subdomain: s"},
                                               {.container = "args: [--master=train-a-0-0.train]"},
                                               {.container = "env: [{name: A, value: 'db.lab.svc:80'}]"}})
    EXPECT_THAT(said_of(parts), HasSubstr("use $BERTH_MASTER_ADDR"));
}

TEST(JobFields, WhatCannotChangeARunIsNotWarnedOf) {
  EXPECT_EQ(
      said_of({.job = "podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]}",
               .pod = "securityContext: {}, dnsPolicy: ClusterFirst",
               .container = "terminationMessagePath: /t, ports: [{containerPort: 80}], args: [-m, model.train]"}),
      "");
}

TEST(JobFields, AMisspeltReferenceIsRefusedButAStoredOneStillLoads) {
  EXPECT_THAT(said_of({.container = field_ref("spec.nodename")}),
              HasSubstr("a pod has no field spec.nodename; did you mean spec.nodeName?"));
  EXPECT_THAT(said_of({.container = field_ref("metadata.labels['jobset.sigs.k8s.io/job-indx']")}),
              HasSubstr("refused"));
  EXPECT_THAT(said_of({.container = field_ref("metadata.labels['team']")}), HasSubstr("will be empty"));
  EXPECT_THAT(said_of({.job = "successPolicy: {rules: [{succeededIndexes: '1'}]}"}), HasSubstr("of indexes below 1"));
  const auto stored =
      parse_definition(R"({"podSets": [{"template": {"spec": {"nodeName": 1.5, "containers": [{"envFrom": 7, "env": [
      {"name": "A", "valueFrom": {"fieldRef": {"fieldPath": "nothing"}, "configMapKeyRef": {}}}]}]}}}]})");
  EXPECT_EQ(stored.pod_sets.at(0).pod.containers.at(0).env.size(), 1);
}

}  // namespace
}  // namespace berth::manifests
