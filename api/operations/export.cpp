#include "api/operations/naming.h"
#include "api/operations/object_writer.h"
#include "api/operations/operations.h"
#include "storage/load.h"

namespace berth::api {

using namespace engine;
using manifests::Form;

std::string export_all(SiteStore& store, const Caller& caller) {
  ObjectWriter writer(store, caller, Form::Exact);
  ListWriter list;
  for (const Kind kind : all_values<Kind>()) {
    for (const auto& stored : storage::list_objects(store.sql(), kind, "")) list.add(writer.write(stored));
  }
  for (const auto& [id, workload] : storage::load_workloads(store.sql(), store.definitions(), ""))
    list.add(writer.write(workload));
  return list.finish();
}

}  // namespace berth::api
