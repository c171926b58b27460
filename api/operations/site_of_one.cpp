#include "api/operations/site_of_one.h"

#include <nlohmann/json.hpp>

#include "api/operations/apply.h"
#include "api/operations/machine.h"
#include "storage/records.h"

namespace berth::api {

void create_site_of_one(SiteStore& store, const Caller& caller, const std::string& space) {
  // Once an admin has begun to describe the site, it is not for a user to put a queue of its own beside that.
  if (storage::has_had_objects(store.sql())) caller.check_admin("set up the site, which has no ClusterQueue yet");
  if (store.file().setting("executor") == "nomad") {
    throw Error(Error::Code::NotFound, "the site has no ClusterQueue; apply one for Nomad's machines");
  }
  const Applied made =
      apply_manifests(store, Caller::admin(caller.name()),
                      manifests::read_own_manifests(describe_machine(MachineDetail::OneNode), space), {});
  if (const auto* replaced = find_by(made.changes, &Applied::Change::action, "configured")) {
    throw Error(
        Error::Code::Conflict,
        formatted("the site has no ClusterQueue, and a site of one would replace its {} {}; apply a ClusterQueue",
                  replaced->kind, replaced->name));
  }
}

bool is_site_of_one(SiteStore& store) {
  const auto queue =
      storage::find_object(store.sql(), {.kind = engine::Kind::ClusterQueue, .name = {.name = "default", .space = ""}});
  return queue &&
         Json::parse(queue->document).contains(Json::json_pointer("/metadata/annotations") / site_of_one_marker) &&
         !storage::has_more_than(store.sql(), engine::Kind::Node, 1);
}

bool has_work_for_a_background_server(SiteStore& store) {
  const std::string executor = store.file().setting("executor");
  return is_site_of_one(store) && (executor.empty() || executor == "local") && storage::any_active(store.sql());
}

}  // namespace berth::api
