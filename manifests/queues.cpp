#include "base/text.h"
#include "manifests/selectors.h"
#include "manifests/site_objects.h"
#include "manifests/topology_request.h"

namespace berth::manifests {

using namespace engine;

namespace {

struct OwnerRules {
  std::string_view parent_key;
  bool is_queue = false;
};

Quota read_quota(const Field& field, const std::string& resource, const QuotaOwner& owner, OwnerRules rules) {
  field.expect(schema::resource_quota);
  field["name"].check(field["name"].text() == resource,
                      formatted("must be {}, in the order of coveredResources", resource));
  const Quantity nominal = field["nominalQuota"].non_negative_quantity();
  const auto limit = [&](const Field& given) -> std::optional<Amount> {
    if (!given) return std::nullopt;
    given.check(!owner.parent.empty(), formatted("needs spec.{}", rules.parent_key));
    return given.non_negative_quantity().amount(resource);
  };
  const Field lending = field["lendingLimit"];
  lending.check(!lending || !rules.is_queue || lending.quantity() <= nominal, "must not exceed nominalQuota");
  return {.nominal = nominal.amount(resource),
          .borrowing_limit = limit(field["borrowingLimit"]),
          .lending_limit = limit(lending)};
}

double read_weight(const Field& spec, bool zero_or_above_a_billionth) {
  spec["fairSharing"].expect(schema::fair_sharing);
  const Field field = spec["fairSharing"]["weight"];
  if (!field) return 1;
  const Quantity weight = field.non_negative_quantity();
  field.check(!zero_or_above_a_billionth || weight != Quantity::parse("1n"), "must be 0, or above 1e-9");
  return weight.to_double();
}

void read_owner(const Field& spec, QuotaOwner& owner, OwnerRules rules) {
  owner.parent = spec[rules.parent_key].optional_text(subdomain);
  owner.weight = read_weight(spec, true);
  Distinct resources;
  Distinct flavors;
  for (const Field& field : spec["resourceGroups"].items(0, 16)) {
    field.expect(schema::resource_group);
    ResourceGroup& group = owner.groups.emplace_back();
    for (const Field& item : field["coveredResources"].items(1, 64)) {
      group.resources.push_back(resources.add(item, item.text(qualified_name)));
    }
    for (const Field& item : field["flavors"].items(1, 64)) {
      item.expect(schema::flavor_quotas);
      ResourceGroup::Flavor flavor{flavors.add(item["name"], item["name"].text(subdomain))};
      const auto quotas = item["resources"].items(1);
      item["resources"].check(quotas.size() == group.resources.size(), "must list exactly the coveredResources");
      for (std::size_t i = 0; i < quotas.size(); ++i) {
        flavor.quotas.push_back(read_quota(quotas[i], group.resources[i], owner, rules));
      }
      group.flavors.push_back(std::move(flavor));
    }
    field.check(!rules.is_queue || group.resources.size() * group.flavors.size() <= 512,
                "has more than 512 pairs of flavor and resource");
  }
  spec["resourceGroups"].check(!rules.is_queue || (resources.size() <= 256 && flavors.size() <= 256),
                               "has more than 256 flavors or resources");
}

Fungibility read_fungibility(const Field& block) {
  block.expect(schema::flavor_fungibility);
  constexpr auto policies = named("TryNextFlavor", "MayStopSearch");
  Fungibility read{.stop_when_borrowing = block.with_default("whenCanBorrow", "MayStopSearch").one_of(policies) == 1,
                   .stop_when_preempting = block.with_default("whenCanPreempt", "TryNextFlavor").one_of(policies) == 1};
  if (const Field preference = block["preference"]) {
    read.prefer_preemption = preference.one_of(named("BorrowingOverPreemption", "PreemptionOverBorrowing")) == 1;
    preference.check(!read.stop_when_borrowing && !read.stop_when_preempting,
                     "needs both whenCanBorrow and whenCanPreempt to be TryNextFlavor");
  }
  return read;
}

PreemptionPolicy read_policy(const Field& block, std::string_view key, std::span<const std::string_view> allowed) {
  return from_name<PreemptionPolicy>(allowed[block.with_default(key, "Never").one_of(allowed)]).value();
}

Preemption read_preemption(const Field& block) {
  block.expect(schema::preemption);
  const Field borrow = block.map_at("borrowWithinCohort");
  borrow.expect(schema::borrow_within_cohort);
  const Preemption read{
      .within_queue =
          read_policy(block, "withinClusterQueue", named("Never", "LowerPriority", "LowerOrNewerEqualPriority")),
      .reclaim = read_policy(block, "reclaimWithinCohort", named("Never", "LowerPriority", "Any")),
      .while_borrowing = read_policy(borrow, "policy", named("Never", "LowerPriority")) != PreemptionPolicy::Never,
      .max_priority_while_borrowing = borrow["maxPriorityThreshold"].optional_integer(),
      .minimum_run = Seconds(block["minimumRunSeconds"].optional_integer(0).value_or(0))};
  borrow["policy"].check(!read.while_borrowing || read.reclaim != PreemptionPolicy::Never,
                         "must be Never while reclaimWithinCohort is Never");
  return read;
}

std::vector<CheckRule> read_check_rules(const Field& strategy, const std::vector<std::string>& flavors) {
  if (!strategy) return {};
  strategy.expect(schema::checks_strategy);
  std::vector<CheckRule> rules;
  Distinct names;
  for (const Field& item : strategy["admissionChecks"].items(1, 64)) {
    item.expect(schema::check_rule);
    rules.push_back({.name = names.add(item["name"], item["name"].text(subdomain)),
                     .on_flavors = read_own_flavors(item["onFlavors"], flavors)});
  }
  return rules;
}

void read_time_limits(const Field& spec, ClusterQueue& queue) {
  const Field usual = spec["defaultExecutionTimeSeconds"];
  const Field most = spec["maximumExecutionTimeSeconds"];
  if (usual) queue.default_time_limit = Seconds(usual.integer(1));
  if (most) queue.maximum_time_limit = Seconds(most.integer(1));
  usual.check(!most || queue.default_time_limit <= queue.maximum_time_limit,
              "must not exceed maximumExecutionTimeSeconds");
  if (const Field grace = spec["maximumGracePeriodSeconds"]) queue.maximum_grace = Seconds(grace.integer(0));
  if (const Field requeue = spec["requeueOnEviction"]) queue.requeue_on_eviction = requeue.boolean();
}

void read_site_rules(const Field& spec, ClusterQueue& queue) {
  if (const Field memory = spec["defaultMemoryPerCpu"]) {
    queue.default_memory_per_cpu = memory.quantity();
    memory.check(queue.default_memory_per_cpu >= Quantity(1 << 20), "must be at least 1Mi");
    memory.check(queue.covers("memory"), "needs memory among the coveredResources");
  }
  if (const Field rules = spec["perUser"]) queue.per_user = read_per_user(rules, queue);
  if (const Field scope = spec["promiseScope"]) {
    queue.promise_scope = scope.choice<PromiseScope>();
    scope.check(queue.promise_scope == PromiseScope::Queue || queue.strategy == QueueingStrategy::Backfill,
                "needs queueingStrategy: Backfill");
  }
}

void upgrade_queue(const Field& spec) {
  spec.rename("cohort", "cohortName");
  if (const auto names = spec["admissionChecks"].texts(&subdomain); !names.empty()) {
    spec.erase("admissionChecksStrategy");
    for (const std::string& name : names)
      spec.map_at("admissionChecksStrategy").append("admissionChecks").set("name", name);
  }
  spec.erase("admissionChecks");
  const Field borrow = spec["flavorFungibility"]["whenCanBorrow"];
  const Field preempt = spec["flavorFungibility"]["whenCanPreempt"];
  if (borrow.optional_text() == "Borrow") borrow.assign("MayStopSearch");
  if (preempt.optional_text() == "Preempt") preempt.assign("MayStopSearch");
}

}  // namespace

std::vector<std::string> read_own_flavors(const Field& list, const std::vector<std::string>& flavors) {
  std::vector<std::string> names;
  Distinct seen;
  for (const Field& item : list.items(0, 256)) {
    const std::string& name = names.emplace_back(seen.add(item, item.text()));
    item.check(contains(flavors, name),
               formatted("{} is not a flavor of this ClusterQueue{}", name, suggestion(name, flavors)));
  }
  return names;
}

Cohort read_cohort(const Field& object) {
  expect_spec_and_status(object);
  const Field spec = object.map_at("spec");
  spec.expect(schema::cohort_spec);
  Cohort cohort;
  read_owner(spec, cohort, {"parentName"});
  return cohort;
}

ClusterQueue read_cluster_queue(const Field& object) {
  expect_spec_and_status(object);
  const Field spec = object.map_at("spec");
  if (object.reading().old_version) upgrade_queue(spec);
  spec.expect(schema::cluster_queue_spec);
  ClusterQueue queue;
  read_owner(spec, queue, {.parent_key = "cohortName", .is_queue = true});
  if (const Field selector = spec["namespaceSelector"]) queue.namespace_selector = read_label_selector(selector);
  queue.strategy = spec.with_default("queueingStrategy", "BestEffortFIFO").choice<QueueingStrategy>();
  read_time_limits(spec, queue);
  read_site_rules(spec, queue);
  queue.fungibility = read_fungibility(spec.map_at("flavorFungibility"));
  queue.preemption = read_preemption(spec.map_at("preemption"));
  queue.checks = read_check_rules(spec["admissionChecksStrategy"], queue.flavor_names());
  queue.stop_policy = spec.with_default("stopPolicy", "None").choice<StopPolicy>();
  if (const Field scope = spec["admissionScope"]) {
    scope.expect(schema::admission_scope);
    queue.order_by_usage =
        scope["admissionMode"].one_of(named("NoAdmissionFairSharing", "UsageBasedAdmissionFairSharing")) == 1;
  }
  if (const Field policy = spec["concurrentAdmissionPolicy"]) queue.option_policy = read_option_policy(policy, queue);
  return queue;
}

LocalQueue read_local_queue(const Field& object) {
  expect_spec_and_status(object);
  const Field spec = object["spec"];
  spec.required().expect(schema::local_queue_spec);
  const Field is_default = object["metadata"]["annotations"]["berth/default"];
  return {.cluster_queue = spec["clusterQueue"].text(subdomain),
          .stop_policy = spec.with_default("stopPolicy", "None").choice<StopPolicy>(),
          .weight = read_weight(spec, false),
          .is_default = is_default && annotation_boolean(is_default)};
}

PriorityClass read_priority_class(const Field& object) {
  object.expect(schema::workload_priority_class);
  if (const Field description = object["description"]) description.text_of_length(0, 2048);
  return {object["value"].integer()};
}

}  // namespace berth::manifests
