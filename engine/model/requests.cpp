#include "engine/model/requests.h"

namespace berth::engine {
namespace {

void add(Resources& sum, const Resources& more) {
  for (const auto& [name, quantity] : more) sum[name] += quantity;
}

void raise_to(Resources& peak, const Resources& other) {
  for (const auto& [name, quantity] : other) peak[name] = std::max(peak[name], quantity);
}

bool can_be_set_for_a_pod(std::string_view resource) {
  return resource == cpu_resource || resource == "memory" || resource.starts_with("hugepages-");
}

bool exceeds_limit(const ResourceNeeds& needs) {
  return std::ranges::any_of(needs.requests, [&](const auto& request) {
    const Quantity* limit = lookup(needs.limits, request.first);
    return limit && request.second > *limit;
  });
}

}  // namespace

Resources effective_requests(const ResourceNeeds& needs) {
  Resources requests = needs.requests;
  requests.insert(needs.limits.begin(), needs.limits.end());
  return requests;
}

Resources raw_request(const PodTemplate& pod) {
  Resources running;
  Resources starting;
  for (const Container& container : pod.init_containers) {
    Resources own = effective_requests(container.resources);
    if (container.sidecar) {
      add(running, own);
    } else {
      add(own, running);
      raise_to(starting, own);
    }
  }
  for (const Container& container : pod.containers) add(running, effective_requests(container.resources));
  raise_to(running, starting);
  for (const auto& [name, quantity] : effective_requests(pod.resources)) {
    if (can_be_set_for_a_pod(name)) running[name] = quantity;
  }
  add(running, pod.overhead);
  return running;
}

Resources request_on_site(const Definition& definition, std::size_t pod_set, const Objects& objects) {
  const PodTemplate& pod = definition.pod_sets[pod_set].pod;
  Resources request = raw_request(pod);
  if (!definition.exclusive) return request;
  const Amounts asked = to_amounts(request);
  std::optional<Amounts> smallest;
  for (const auto& entry : objects.nodes) {
    const Node& node = entry.second;
    const auto has = [&](std::string_view resource) {
      const Amount* amount = lookup(node.allocatable, resource);
      return amount ? *amount : 0;
    };
    if (!pod.filter.accepts_node(entry.first, node.labels, {}) ||
        std::ranges::any_of(asked, [&](const auto& each) { return each.second > has(each.first); }))
      continue;
    if (!smallest) smallest = node.allocatable;
    for (auto& [resource, amount] : *smallest) amount = std::min(amount, has(resource));
  }
  for (const auto& [resource, amount] : smallest.value_or(Amounts())) {
    if (amount > 0 && (resource == cpu_resource || is_device(resource)))
      request[resource] = Quantity::of(resource, amount);
  }
  return request;
}

Resources quota_request(const Resources& raw, const ResourceRules& rules) {
  Resources inputs = raw;
  std::erase_if(inputs, [&](const auto& request) {
    return std::ranges::any_of(rules.excluded_prefixes,
                               [&](const std::string& prefix) { return request.first.starts_with(prefix); });
  });

  const Quantity one(1);
  Resources kept = inputs;
  ByName<std::vector<Quantity::Product>> yields;
  for (const Transformation& rule : rules.transformations) {
    const Quantity* input = lookup(inputs, rule.input);
    if (!input) continue;
    const Quantity* multiplier = lookup(inputs, rule.multiply_by);
    for (const auto& [name, factor] : rule.outputs) {
      yields[name].push_back({input, &factor, multiplier ? multiplier : &one});
    }
    if (rule.replace) kept.erase(rule.input);
  }
  for (const auto& [name, products] : yields) kept[name] += std::max(Quantity(), Quantity::sum_of_products(products));
  return kept;
}

Amounts to_amounts(const Resources& resources) {
  Amounts amounts;
  for (const auto& [name, quantity] : resources) amounts.emplace(name, std::max<Amount>(0, quantity.amount(name)));
  return amounts;
}

bool requests_more_than_limit(const PodTemplate& pod) {
  const auto exceeds = [](const Container& container) { return exceeds_limit(container.resources); };
  return exceeds_limit(pod.resources) || std::ranges::any_of(pod.containers, exceeds) ||
         std::ranges::any_of(pod.init_containers, exceeds);
}

}  // namespace berth::engine
