#include "api/operations/site_of_one.h"

#include <nlohmann/json.hpp>

#include "api/operations/machine.h"
#include "api/operations/operations.h"

namespace berth::api {

void create_site_of_one(SiteStore& core, const std::string& space) {
  core.caller().check_admin("set up the site, which has no ClusterQueue yet");
  if (core.store().setting("executor") == "nomad") {
    throw Error(Error::Code::NotFound, "the site has no ClusterQueue; apply one for Nomad's machines");
  }
  const Apply request{{{"the site of one", describe_machine(MachineDetail::OneNode)}}, space};
  const Applied made = apply(core, manifests::read_manifests(request.files, manifests::Purpose::Apply, space), request);
  if (const auto* replaced = find_by(made.changes, &Applied::Change::action, "configured")) {
    throw Error(Error::Code::Conflict, cat("the site has no ClusterQueue, and a site of one would replace its ",
                                           replaced->kind, " ", replaced->name, "; apply a ClusterQueue"));
  }
}

bool is_site_of_one(SiteStore& core) {
  const auto queue = storage::find_object(core.sql(), {engine::Kind::ClusterQueue, {"", "default"}});
  return queue &&
         Json::parse(queue->document).contains(Json::json_pointer("/metadata/annotations") / site_of_one_marker) &&
         storage::count_objects(core.sql(), engine::Kind::Node) <= 1;
}

}  // namespace berth::api
