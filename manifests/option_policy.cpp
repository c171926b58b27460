#include "base/text.h"
#include "manifests/site_objects.h"

namespace berth::manifests {

using namespace engine;

namespace {

constexpr std::size_t most_options = 16;

OptionRule read_explicit_option(const Field& field, const ClusterQueue& queue, Distinct& names) {
  field.expect(schema::explicit_option);
  const Field allowed = field["allowedResourceFlavors"].required();
  OptionRule rule{.name = names.add(field["name"], field["name"].text(dns_label)),
                  .flavors = read_own_flavors(allowed, queue.flavor_names()),
                  .create_delay = Seconds(field["createDelaySeconds"].optional_integer(0).value_or(0))};
  allowed.check(!rule.flavors.empty(), "needs at least 1 item");
  for (const ResourceGroup& group : queue.groups) {
    allowed.check(
        std::ranges::any_of(group.flavors, [&](const auto& flavor) { return contains(rule.flavors, flavor.name); }),
        formatted("leaves no flavor for {}", join(group.resources, ", ")));
  }
  if (const Field delay = field["maxDeleteDelaySeconds"]) rule.delete_delay = Seconds(delay.integer(0));
  return rule;
}

std::vector<OptionRule> read_options(const Field& migration, const ClusterQueue& queue) {
  std::vector<OptionRule> options;
  if (const Field list = migration["constraints"]["explicitVariants"]) {
    Distinct names;
    for (const Field& item : list.items(1, most_options)) options.push_back(read_explicit_option(item, queue, names));
    return options;
  }
  migration.check(queue.groups.size() == 1 && queue.groups[0].flavors.size() <= most_options,
                  "without explicitVariants the ClusterQueue needs exactly one resource group, of at most 16 flavors");
  for (const std::string& flavor : queue.flavor_names()) options.push_back({.name = flavor, .flavors = {flavor}});
  return options;
}

}  // namespace

OptionPolicy read_option_policy(const Field& policy, const ClusterQueue& queue) {
  policy.expect(schema::option_policy);
  const Field migration = policy["migration"].required();
  migration.expect(schema::migration);
  const Field constraints = migration["constraints"];
  if (!constraints["explicitVariants"]) constraints.rename("explicitOptions", "explicitVariants");
  constraints.expect(schema::migration_constraints);

  constexpr auto modes =
      named("RetainFirstAdmission", "NoMigration", "TryPreferredFlavors", "AllowUpgrades", "AllowUpgradesAboveTarget");
  const std::size_t mode = migration["mode"].one_of(modes);
  OptionPolicy read{.options = read_options(migration, queue), .migrate = mode >= 2};
  migration.set("mode", modes.at(read.migrate ? 2 : 0));

  const bool is_explicit = static_cast<bool>(constraints["explicitVariants"]);
  const Field target = constraints[is_explicit ? "minTargetExplicitVariant" : "lastAcceptableFlavorName"];
  const Field other = constraints[is_explicit ? "lastAcceptableFlavorName" : "minTargetExplicitVariant"];
  other.check(!other, is_explicit ? "cannot be combined with explicitVariants" : "needs explicitVariants");
  target.check(target || mode != 4, "a target is required with the mode AllowUpgradesAboveTarget");
  if (!target) return read;
  read.target = target.text();
  target.check(read.migrate, "needs the mode TryPreferredFlavors");
  target.check(find_by(read.options, &OptionRule::name, read.target) != nullptr,
               formatted("{} is not {}", read.target,
                         is_explicit ? "one of the explicitVariants" : "a flavor of this ClusterQueue"));
  return read;
}

}  // namespace berth::manifests
