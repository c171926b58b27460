#include "api/operations/site_abilities.h"

#include "base/programs.h"

namespace berth::api {

using namespace engine;

namespace {

bool will_be_told(const Objects& objects, Occasion occasion) {
  const EventAction action = occasion == Occasion::Begin     ? EventAction::Started
                             : occasion == Occasion::Requeue ? EventAction::Released
                                                             : EventAction::Finished;
  return std::ranges::any_of(objects.hooks,
                             [&](const auto& entry) { return entry.second.hears_of("Workload", name_of(action)); });
}

bool has_idle_mounts(const Definition& definition, bool uses_images) {
  const auto is_idle = [&](const Container& each) {
    return !each.mounts.empty() && (!uses_images || each.image.empty());
  };
  return std::ranges::any_of(definition.pod_sets, [&](const PodSet& each) {
    return std::ranges::any_of(each.pod.init_containers, is_idle) || std::ranges::any_of(each.pod.containers, is_idle);
  });
}

void warn_of_images_and_nodes(SiteStore& store, const Definition& definition, std::vector<std::string>& warnings) {
  Fleet& fleet = store.state().snapshot().fleet();
  for (const PodSet& pod_set : definition.pod_sets) {
    for (const Container* container : pod_set.pod.all_containers()) {
      if (!container->image.empty() && !store.executor.uses_all_images)
        warnings.push_back(
            formatted("the image {} is used only under: berth serve --containers podman; otherwise the command runs on "
                      "the node itself",
                      container->image));
    }
    for (const std::string& name : pod_set.pod.filter.named_nodes) {
      if (!fleet.node_named(name) && fleet.nodes_of_host(name).empty())
        warnings.push_back(formatted("this site has no node {}", name));
    }
    const auto& own = pod_set.topology.own_domain;
    if (own && std::ranges::none_of(fleet.nodes(),
                                    [&](const NamedNode& each) { return each.node->labels.contains(own->level); }))
      warnings.push_back(formatted("exclusive-topology: no node of this site has the label {}", own->level));
  }
}

}  // namespace

std::optional<std::string> warning_of_idle_hooks(SiteStore& store) {
  if (store.executor.runs_hooks) return std::nullopt;
  for (const auto& [name, hook] : store.state().objects().hooks) {
    if (hook.when != Hook::When::Event)
      return formatted("Hook {} does not run: this server's executor cannot run hooks on nodes", name);
  }
  return std::nullopt;
}

std::vector<std::string> unmet_wishes(SiteStore& store, const Definition& definition) {
  std::vector<std::string> warnings;
  const auto is_told = [&](Occasion occasion) { return will_be_told(store.state().objects(), occasion); };
  if (!definition.notify_on.empty() && std::ranges::none_of(definition.notify_on, is_told))
    warnings.emplace_back(nobody_notifies);
  if (has_idle_mounts(definition, definition.run.origin == Origin::Command || store.executor.uses_all_images))
    warnings.emplace_back(
        "volumeMounts are used only in a container with an image, under: berth serve --containers podman");
  if (definition.run.keeps_progress()) warn_of_images_and_nodes(store, definition, warnings);
  return warnings;
}

void check_container(SiteStore& store, const Job& job) {
  if (job.image.empty() && !job.mounts.empty())
    throw Error(Error::Code::Invalid, "--mount: it is for a job with an --image; any other sees its whole node");
  for (const Mount& mount : job.mounts) {
    if (!mount.source.starts_with('/') || !mount.target.starts_with('/'))
      throw Error(Error::Code::Invalid,
                  formatted("--mount: {}:{} needs two absolute paths", mount.source, mount.target));
  }
  if (job.image.empty()) return;
  std::string obstacle;
  if (store.file().lock().serving()) {
    if (store.executor.why_no_images) obstacle = store.executor.why_no_images();
  } else if (contains(std::array{"", "local"}, store.file().setting("executor"))) {
    // The server that comes next is on this machine.
    obstacle = why_no_podman();
  }
  if (!obstacle.empty()) throw Error(Error::Code::Conflict, "--image: " + obstacle);
}

}  // namespace berth::api
