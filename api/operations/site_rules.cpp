#include "api/operations/site_rules.h"

#include "engine/commands/commands.h"
#include "engine/model/time_limits.h"
#include "manifests/default_memory.h"
#include "storage/site_rules.h"

namespace berth::api {

using namespace engine;

namespace {

void open_budget(SiteStore& store, const ObjectKey& key, Applied& result) {
  State& state = store.state();
  const Objects& objects = state.objects();
  const Budget& budget = objects.budgets.at(key.name.name);
  for (const std::string& queue : budget.cluster_queues) {
    if (!objects.cluster_queues.contains(queue))
      result.warnings.push_back(formatted("{} refers to the ClusterQueue {}, which does not exist", key.text(), queue));
  }
  for (const auto& entry : budget.allowance) {
    const auto has_it = [&](const auto& queue) {
      return budget.covers_queue(queue.first) && queue.second.covers(entry.first);
    };
    if (std::ranges::none_of(objects.cluster_queues, has_it))
      result.warnings.push_back(formatted("{}: none of its ClusterQueues has quota of {}", key.text(), entry.first));
  }

  const Period period = budget.period_at(state.now());
  if (period.until <= state.now()) result.warnings.push_back(formatted("{} has ended, and limits nothing", key.text()));
  if (state.site().ledgers.contains(period)) return;
  for (const auto& [expense, used] : storage::ledger_from_history(store.sql(), period))
    state.set_spent(period, expense, used);
}

void announce_reservation(State& state, const ObjectKey& key, Applied& result) {
  const Calendar& calendar = state.snapshot().policy().calendar;
  const Calendar::Booking& booking = *find_by(calendar.bookings(), &Calendar::Booking::name, key.name.name);
  const auto warn = [&](const std::string& words) { result.warnings.push_back(formatted("{} {}", key.text(), words)); };
  if (booking.spec->window.until <= state.now()) return warn("has ended already");

  std::vector<std::string> names;
  std::ranges::copy_if(booking.spec->nodes, std::back_inserter(names),
                       [&](const std::string& node) { return !state.objects().nodes.contains(node); });
  if (!names.empty()) warn(formatted("names nodes that do not exist: {}", some_of(names, std::ssize(names))));
  if (names.empty() && !contains(booking.takes, true)) warn("selects no node");

  names.clear();
  for (const auto& [uid, holder] : state.snapshot().holders()) {
    const auto stop = holder->leaving() ? std::nullopt : calendar.stop_of(state.snapshot().of(holder->id), state.now());
    if (stop && stop->booking == &booking && !stop->is_own) names.push_back(holder->name.text());
  }
  std::ranges::sort(names);
  if (!names.empty())
    warn(formatted("will stop {} that would still be on its nodes at {}: {}", counted(names.size(), "workload"),
                   format_second(booking.spec->window.from), some_of(names, std::ssize(names))));
}

void give_memory_to_those_that_wait(SiteStore& store) {
  State& state = store.state();
  const auto has_default = [](const auto& queue) { return queue.second.default_memory_per_cpu.has_value(); };
  if (std::ranges::none_of(state.objects().cluster_queues, has_default)) return;
  MemoryDefaults defaults(store);
  for (const auto& [id, workload] : state.site().workloads) {
    if (workload.status.admission || workload.finished() || !manifests::lacks_memory(*workload.spec.definition))
      continue;
    WorkloadSpec spec = workload.spec;
    defaults.fill_in(workload.name.space, spec);
    if (spec.definition != workload.spec.definition) change_spec(state, workload, std::move(spec));
  }
}

bool is_group(const std::string& user) { return user.starts_with('@'); }

}  // namespace

void follow_site_rules(SiteStore& store, const std::vector<manifests::Manifest*>& manifests, Applied& result) {
  bool has_queue = false;
  for (const manifests::Manifest* manifest : manifests) {
    const ObjectKey& key = manifest->key;
    if (key.kind == Kind::Budget) open_budget(store, key, result);
    if (key.kind == Kind::NodeReservation) announce_reservation(store.state(), key, result);
    has_queue = has_queue || key.kind == Kind::ClusterQueue || key.kind == Kind::LocalQueue;
  }
  if (has_queue) give_memory_to_those_that_wait(store);
}

void MemoryDefaults::fill_in(const std::string& space, WorkloadSpec& spec, std::optional<Quantity> kept) {
  const Objects& objects = store_.state().objects();
  const ClusterQueue* queue = queue_for(objects, space, spec);
  const std::optional<Quantity> per_cpu = kept || !queue ? kept : queue->default_memory_per_cpu;
  if (!per_cpu) return;
  DefinitionPtr& filled = filled_[{spec.definition, *per_cpu}];
  if (!filled && manifests::lacks_memory(*spec.definition)) {
    const manifests::WrittenDefinition written{.definition = *spec.definition,
                                               .document = store_.definitions().document(spec.definition->id)};
    filled = store_.definitions().intern(*manifests::with_default_memory(written, *per_cpu, objects));
  }
  if (!filled) filled = spec.definition;
  spec.definition = filled;
}

std::string let_into_reservation(SiteStore& store, const Caller& caller, const Workload& workload) {
  const std::string& name = workload.spec.definition->reservation;
  if (name.empty()) return "";
  const NodeReservation* reservation = lookup(store.state().objects().node_reservations, name);
  if (!reservation)
    throw Error(Error::Code::NotFound, formatted("there is no NodeReservation {}; see: berth get reservations", name));
  if (reservation->window.until <= store.state().now())
    throw Error(Error::Code::Conflict,
                formatted("NodeReservation {} ended at {}", name, format_second(reservation->window.until)));
  if (caller.access.role == Role::Admin) return std::string(AdminStatus::by_an_admin);
  if (contains(reservation->users, workload.submitted_by)) return "";

  KnownNames names = caller.known_names;
  for (const std::string& each : reservation->users) {
    if (is_group(each) && contains(names.groups_of(workload.submitted_by), each.substr(1))) return each;
  }
  throw Error(
      Error::Code::Forbidden,
      why_not_let_in({.submitted_by = workload.submitted_by, .spec = workload.spec}, store.state().objects()).value());
}

bool may_need_groups(SiteStore& store, const Caller& caller, std::string_view body) {
  const auto is_named_and_for_groups = [&](const storage::StoredObject& stored) {
    return body.find(stored.key.name.name) != std::string_view::npos && stored.document.find('@') != std::string::npos;
  };
  return caller.is_submitter() && store.read([&] {
    return std::ranges::any_of(storage::list_objects(store.sql(), Kind::NodeReservation, ""), is_named_and_for_groups);
  });
}

}  // namespace berth::api
