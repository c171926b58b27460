#include "api/operations/admin_settings.h"

namespace berth::api {

using namespace engine;

SpecFields changed_fields(const WorkloadSpec& old, const WorkloadSpec& next) {
  using enum AdminSetting::Field;
  SpecFields fields;
  if (old.active != next.active) fields.push_back(Hold);
  if (old.priority != next.priority || old.priority_class != next.priority_class) fields.push_back(Priority);
  if (old.queue != next.queue) fields.push_back(Queue);
  if (old.time_limit != next.time_limit) fields.push_back(TimeLimit);
  if (old.definition != next.definition) fields.push_back(AdminSetting::Field::Definition);
  return fields;
}

void check_may_change(const Caller& caller, const Workload& workload, const SpecFields& fields) {
  for (const auto& [field, by] : workload.status.admin.settings) {
    if (!contains(fields, field)) continue;
    caller.check_admin(
        field == AdminSetting::Field::Hold
            ? formatted("release {}, which the admin {} has held", workload.name.text(), by)
            : formatted("change the {} of {}, which the admin {} has set", name_of(field), workload.name.text(), by));
  }
}

void note_admin_settings(SiteStore& store, const Caller& caller, const Workload& workload, const SpecFields& fields) {
  if (caller.access.role != Role::Admin || workload.finished()) return;
  std::vector<AdminSetting> settings = workload.status.admin.settings;
  std::erase_if(settings, [&](const AdminSetting& each) { return contains(fields, each.field); });
  for (const AdminSetting::Field field : fields) {
    if (field != AdminSetting::Field::Hold || !workload.spec.active)
      settings.push_back({.field = field, .by = store.signature().actor});
  }
  std::ranges::sort(settings, {}, &AdminSetting::field);
  if (settings != workload.status.admin.settings) store.state().amend(workload).admin.settings = std::move(settings);
}

}  // namespace berth::api
