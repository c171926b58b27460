#include <nlohmann/json.hpp>

#include "manifests/selectors.h"
#include "manifests/site_objects.h"

namespace berth::manifests {

using namespace engine;

namespace {

std::string read_user(const Field& field, Distinct& seen, bool may_be_group) {
  const std::string name = field.json().is_number_unsigned() ? field.json().dump() : field.text_of_length(1, 256);
  field.assign(name);
  field.check(may_be_group || !name.starts_with('@'), "must be a user, and not a group");
  field.check(name != "@" && name != "*", "must be the name of one user or group");
  return seen.add(field, name);
}

/// An empty list could be taken for nobody as well as for everybody.
std::vector<Field> listed(const Field& list) { return list ? list.items(1) : std::vector<Field>(); }

std::vector<std::string> read_users(const Field& list, bool may_be_group) {
  std::vector<std::string> users;
  Distinct seen;
  for (const Field& item : listed(list)) users.push_back(read_user(item, seen, may_be_group));
  return users;
}

std::vector<std::string> read_names(const Field& list) {
  std::vector<std::string> names;
  Distinct seen;
  for (const Field& item : listed(list)) names.push_back(seen.add(item, item.text(subdomain)));
  return names;
}

UserLimits read_limits(const Field& block, UserLimits limits, const ClusterQueue& queue) {
  if (const Field most = block["maxRunning"]) limits.running = most.integer(0);
  if (const Field most = block["maxSubmitted"]) limits.submitted = most.integer(0);
  for (const auto& [resource, amount] : block["maxResources"].entries(&qualified_name)) {
    amount.check(queue.covers(resource), "is not among the coveredResources of this ClusterQueue");
    limits.resources[resource] = amount.non_negative_quantity().amount(resource);
  }
  return limits;
}

Period read_period(const Field& spec) {
  const Period period{.from = spec["from"].time(), .until = spec["until"].time()};
  spec["until"].check(period.until > period.from, "must be later than spec.from");
  return period;
}

}  // namespace

PerUser read_per_user(const Field& block, const ClusterQueue& queue) {
  block.expect(schema::per_user);
  PerUser rules{.usual = read_limits(block, {}, queue)};
  Distinct users;
  for (const Field& item : block["exceptions"].items()) {
    item.expect(schema::user_exception);
    rules.exceptions.emplace(read_user(item["user"].required(), users, false), read_limits(item, rules.usual, queue));
  }
  if (const Field order = block["order"]) rules.least_usage = order.one_of(named("FIFO", "LeastUsage")) == 1;
  if (const Field half_life = block["usageHalfLife"]) {
    rules.half_life = half_life.duration();
    half_life.check(rules.half_life >= Seconds(1), "must be at least 1s");
    if (!rules.least_usage) half_life.warn("perUser.usageHalfLife has no effect without perUser.order: LeastUsage");
  }
  return rules;
}

Budget read_budget(const Field& object) {
  expect_spec_and_status(object);
  const Field spec = object["spec"].required();
  spec.expect(schema::budget_spec);
  Budget budget{.cluster_queues = read_names(spec["clusterQueues"]),
                .users = read_users(spec["users"], false),
                .each_user = spec["eachUser"].boolean_or(false)};
  const Field period = spec["period"];
  const bool has_dates = spec["from"] || spec["until"];
  period.check(period || has_dates, "is required, unless there are from and until");
  period.check(!period || !has_dates, "cannot be given together with from and until");
  if (period) budget.renewal = period.choice<Budget::Renewal>();
  if (has_dates) budget.once = read_period(spec);
  for (const auto& [resource, hours] : spec["hours"].required().entries(&qualified_name))
    budget.allowance[resource] = from_hours(resource, hours.non_negative_quantity().to_double());
  spec["hours"].check(!budget.allowance.empty(), "must name a resource");
  return budget;
}

NodeReservation read_node_reservation(const Field& object) {
  expect_spec_and_status(object);
  const Field spec = object["spec"].required();
  spec.expect(schema::node_reservation_spec);
  const Field selector = spec["nodeSelector"];
  spec["nodes"].check(spec["nodes"] || selector, "is required, unless there is a nodeSelector");
  selector.check(!spec["nodes"] || !selector, "cannot be given together with nodes");
  return {.nodes = read_names(spec["nodes"]),
          .selector = selector ? std::optional(read_labels(selector)) : std::nullopt,
          .window = read_period(spec),
          .users = read_users(spec["users"], true),
          .reason = spec["reason"] ? spec["reason"].text_of_length(0, 1024) : ""};
}

}  // namespace berth::manifests
