#include <berth/error.h>
#include <gmock/gmock.h>

#include "manifests/manifest.h"

namespace berth::manifests {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;

Manifests read(const std::string& text, Purpose purpose = Purpose::Apply) {
  return read_manifests({{"f.yaml", text}}, purpose, "default");
}

std::string error_of(const std::string& text) {
  try {
    read(text);
  } catch (const Error& error) {
    return error.what();
  }
  return "(accepted)";
}

std::string kueue(const std::string& kind, const std::string& spec, const std::string& version = "v1beta2") {
  return cat("{apiVersion: kueue.x-k8s.io/", version, ", kind: ", kind, ", metadata: {name: x}, spec: {", spec, "}}");
}

std::string with_pod_set(const std::string& fields) {
  return kueue("Workload", cat("podSets: [{template: {}, ", fields, "}]"));
}

std::string job_with(const std::string& annotations) {
  return cat(
      "{apiVersion: batch/v1, kind: Job, metadata: {name: j}, spec: {parallelism: 8, template: {metadata: "
      "{annotations: {",
      annotations, "}}, spec: {containers: [{name: c}]}}}}");
}

const std::string flavor = R"(apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata:
  name: spot
spec:
  nodeLabels: {cheap: no, zone: 007, version: 1.10}
)";

TEST(Manifests, AnErrorNamesFileLineObjectAndField) {
  EXPECT_EQ(error_of("# first\n---\n" + flavor + "  nodeTaint: []\n"),
            "f.yaml:9: ResourceFlavor spot: spec.nodeTaint: unknown field; did you mean nodeTaints?");
  EXPECT_EQ(error_of("{\"kind\": \"List\", \"items\": [\n{\"apiVersion\": \"v1\", \"kind\": \"Node\",\n\"metadata\": "
                     "{\"name\": \"n\"},\n"
                     "\"status\": {\"allocatable\":\n{\"cpu\": \"4K\"}}}]}"),
            "f.yaml:5: Node n: status.allocatable.cpu: \"4K\" is not a quantity, such as 2, 500m or 16Gi");
}

TEST(Manifests, LabelValuesStayAsTheyWereWritten) {
  EXPECT_EQ(std::get<engine::ResourceFlavor>(read(flavor).items.at(0).object.value()).node_labels,
            (engine::Labels{{"cheap", "no"}, {"zone", "007"}, {"version", "1.10"}}));
}

TEST(Manifests, AFileReadsTheSameHoweverItWasSaved) {
  const std::string crlf = join(split(flavor, '\n'), "\r\n");
  std::string utf16 = "\xFF\xFE";
  for (const char letter : crlf) utf16 += {letter, '\0'};
  for (const std::string& text : {crlf, "\xEF\xBB\xBF" + flavor, utf16, "---\n---\n" + flavor + "---\n# end\n"}) {
    EXPECT_EQ(read(text).items.at(0).document, read(flavor).items.at(0).document);
  }
}

TEST(Manifests, MergeKeysYieldToOwnKeys) {
  const std::string merged = kueue("ResourceFlavor", "nodeLabels: {<<: [{a: x, b: x}, {b: y, c: y}], a: z}");
  EXPECT_EQ(read(merged).items.at(0).document,
            read(kueue("ResourceFlavor", "nodeLabels: {a: z, b: x, c: y}")).items.at(0).document);
}

TEST(Manifests, BadInputIsRefusedByItsCause) {
  const std::string group =
      "resourceGroups: [{coveredResources: [cpu], flavors: [{name: f, resources: [{name: cpu, nominalQuota: 1";
  std::string bomb = "a0: &a0 [xxxxxxxx]\n";
  for (int i = 1; i < 40; ++i) bomb += cat("a", i, ": &a", i, " [*a", i - 1, ", *a", i - 1, "]\n");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"a: 1\na: 2", "f.yaml:2: the key \"a\" appears twice"},
      {R"({"a": 1, "a": 2})", "appears twice"},
      {"{\"a\": " + std::string(200, '['), "levels deep"},
      {bomb, "aliases expand"},
      {"a: 1\n---\n, b", "f.yaml:3: a value cannot begin with this character"},
      {"a: &a [*a]", "nested in what it stands for"},
      {"a: &a " + std::string(60, '[') + std::string(60, ']') + "\nb: " + std::string(60, '[') + "*a" +
           std::string(60, ']'),
       "f.yaml:2: nested more than 100"},
      {"a:\n\tb: c", "indent with spaces, not tabs"},
      {R"({"a": 1,})", "one too many?"},
      {"a:\u00A0b\nc: d", "no-break space"},
      {"```yaml\na: b", "fence"},
      {"just words", "expected an object"},
      {kueue("ClusterQueu", ""), "did you mean ClusterQueue?"},
      {kueue("ClusterQueue", "", "v2"), "apiVersion"},
      {kueue("ClusterQueue", group + ", borrowingLimit: 1}]}]}]"), "needs spec.cohortName"},
      {kueue("ClusterQueue", "cohortName: c, " + group + ", lendingLimit: 2}]}]}]"), "must not exceed nominalQuota"},
      {kueue("ClusterQueue", "preemption: {borrowWithinCohort: {policy: LowerPriority}}"),
       "while reclaimWithinCohort is Never"},
      {kueue("ClusterQueue", "concurrentAdmissionPolicy: {migration: {mode: NoMigration}}"),
       "exactly one resource group"},
      {kueue("Topology", "levels: [{nodeLabel: kubernetes.io/hostname}, {nodeLabel: rack}]"), "no level can lie below"},
      {kueue("ResourceFlavor", "topologyName: t"), "at least one label"},
      {with_pod_set("count: 6, topologyRequest: {podSetSliceRequiredTopology: r, podSetSliceSize: 4}"),
       "do not divide"},
      {with_pod_set("topologyRequest: {required: r, podSetGroupName: g}"), "needs exactly 2"},
      {with_pod_set("count: 2, minCount: 3"), "minCount: must be at most 2"},
      {kueue("Workload", "podSets: [{count: 4, template: {spec: {overhead: {memory: 4Ei}}}}]"),
       "does not fit in 64 bits"},
      {job_with("kueue.x-k8s.io/podset-slice-required-topology: rack"), "podset-slice-size]: is required"},
      {"{apiVersion: config.kueue.x-k8s.io/v1beta2, kind: Configuration, featureGates: {TASBalanced: true}}",
       "did you mean TASBalancedPlacement?"}};
  for (const auto& [text, cause] : cases) EXPECT_THAT(error_of(text), HasSubstr(cause));
}

TEST(Manifests, TheOldVersionReadsAsTheNew) {
  const std::string old =
      "cohort: c, admissionChecks: [a], flavorFungibility: {whenCanBorrow: Borrow, whenCanPreempt: Preempt}";
  const std::string current =
      "cohortName: c, admissionChecksStrategy: {admissionChecks: [{name: a}]}, flavorFungibility: {whenCanPreempt: "
      "MayStopSearch}";
  EXPECT_EQ(read(kueue("ClusterQueue", old, "v1beta1")).items.at(0).document,
            read(kueue("ClusterQueue", current)).items.at(0).document);
}

TEST(Manifests, AnOldConfigurationKeepsItsMeaningWhenStored) {
  const auto stored = [](const std::string& fields) {
    const auto input = read("{apiVersion: config.kueue.x-k8s.io/v1beta1, kind: Configuration, " + fields + "}");
    return std::get<engine::Configuration>(parse_object(engine::Kind::Configuration, input.items.at(0).document));
  };
  EXPECT_FALSE(stored("fairSharing: {enable: true}").wait_for_pods_ready);
  EXPECT_EQ(stored("fairSharing: {enable: true}").fair_strategies.size(), 2);
  EXPECT_TRUE(stored("waitForPodsReady: {enable: true}").wait_for_pods_ready.value().block_admission);
}

TEST(Manifests, EveryAnnotationFormGivesTheLayers) {
  const auto layers = [](const std::string& annotations) {
    const Manifests input = read(job_with(annotations));
    std::string text;
    for (const auto& [level, size] : input.items.at(0).workload->written->definition.pod_sets.at(0).topology.layers)
      text += cat(level, size);
    return text;
  };
  const std::string key = "kueue.x-k8s.io/podset-slice-";
  const std::string outer = cat(key, "required-topology: block, ", key, "size: '8'");
  EXPECT_EQ(layers(outer), "block8");
  EXPECT_EQ(layers(cat(outer, ", ", key, "required-topology-1: rack, ", key, "size-1: 4, ", key,
                       "required-topology-2: host, ", key, "size-2: 2")),
            "block8rack4host2");
  EXPECT_EQ(
      layers(key + R"(required-topology-constraints: '[{"topology":"rack","size":4},{"topology":"host","size":2}]')"),
      "rack4host2");
}

TEST(Manifests, WhatOnlyKubernetesUsesIsKeptOrSkippedWithAWarning) {
  const Manifests input = read(kueue("ProvisioningRequestConfig", "") + "\n---\n" +
                               kueue("Workload", "podSets: [{template: {spec: {volumes: [{name: v}]}}}]"));
  EXPECT_THAT(input.items.at(0).workload->written->document, HasSubstr("volumes"));
  EXPECT_THAT(input.warnings, Contains(HasSubstr("ProvisioningRequestConfig")));
  EXPECT_THAT(input.warnings, Contains(HasSubstr("volumes")));
}

TEST(Manifests, ADumpOfOneJobIsOneWorkload) {
  const auto owned = [](const std::string& name, const std::string& kind, const std::string& owner) {
    return cat("\n---\n{apiVersion: kueue.x-k8s.io/v1beta2, kind: Workload, spec: {podSets: [{template: {}}]}, ",
               "metadata: {name: ", name, ", ownerReferences: [{kind: ", kind, ", name: ", owner, "}]}}");
  };
  const Manifests input =
      read(job_with("") + owned("parent", "Job", "j") + owned("variant", "Workload", "parent"), Purpose::Import);
  ASSERT_EQ(input.items.size(), 1);
  EXPECT_EQ(input.items[0].key.name.name, "parent");
}

TEST(Manifests, OnlyApplyFillsInANode) {
  const std::string bare = "{apiVersion: v1, kind: Node, metadata: {name: n}}";
  const auto applied = std::get<engine::Node>(read(bare).items.at(0).object.value());
  EXPECT_TRUE(applied.ready);
  EXPECT_EQ(applied.allocatable.at("pods"), 110);
  EXPECT_EQ(applied.labels.at("kubernetes.io/hostname"), "n");
  EXPECT_FALSE(std::get<engine::Node>(read(bare, Purpose::Import).items.at(0).object.value()).ready);
}

}  // namespace
}  // namespace berth::manifests
