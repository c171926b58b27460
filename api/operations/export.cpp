#include "api/operations/naming.h"
#include "api/operations/object_writer.h"
#include "api/operations/operations.h"
#include "storage/load.h"

namespace berth::api {

using namespace engine;
using manifests::Form;

void write_everything(SiteStore& store, const Caller& caller, const Sink<std::string_view>& take) {
  ObjectWriter writer(store, caller, Form::Exact);
  ListWriter list(take);
  for (const Kind kind : all_values<Kind>()) {
    for (const auto& stored : storage::list_objects(store.sql(), kind, "")) list.add(writer.write(stored));
  }
  for (WorkloadId last{};;) {
    const auto some = storage::load_workloads(store.sql(), store.definitions(), "", last, 256);
    if (some.empty()) return list.finish();
    for (const auto& [id, workload] : some) list.add(writer.write(workload));
    last = some.rbegin()->first;
  }
}

std::string export_all(SiteStore& store, const Caller& caller) {
  std::string text;
  write_everything(store, caller, [&](std::string_view piece) { text += piece; });
  return text;
}

}  // namespace berth::api
