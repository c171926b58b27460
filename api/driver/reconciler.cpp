#include "api/driver/reconciler.h"

#include "api/operations/apply.h"
#include "base/names.h"
#include "engine/lifecycle/strays.h"
#include "storage/records.h"
#include "storage/strays.h"

namespace berth::api {

using namespace engine;

namespace {

constexpr const char* executor_label = "berth/executor";

Json machine_manifest(const Survey::Machine& machine, const std::string& executor) {
  Json node{{"apiVersion", "v1"}, {"kind", "Node"}, {"metadata", {{"name", machine.name}}}};
  Json& labels = node["metadata"]["labels"];
  for (const auto& [key, value] : machine.labels) {
    if (qualified_name.accepts(key) && label_value.accepts(value)) labels[key] = value;
  }
  labels.update({{executor_label, executor}, {hostname_label, machine.name}});
  node["status"] = {{"allocatable",
                     {{"cpu", cat(std::max<std::int64_t>(0, machine.cpu_millis), "m")},
                      {"memory", std::max<std::int64_t>(0, machine.memory_bytes)}}},
                    {"conditions", Json::array({{{"type", "Ready"}, {"status", machine.ready ? "True" : "False"}}})}};
  if (!machine.devices.empty()) {
    node["status"]["allocatable"][gpu_resource] = machine.devices.size();
    node["metadata"]["annotations"]["berth/devices"] = join(machine.devices, ",");
  }
  if (!machine.open || machine.draining) node["spec"]["unschedulable"] = true;
  if (machine.draining) node["spec"]["taints"].push_back({{"key", drain_taint}, {"effect", "NoExecute"}});
  return node;
}

Json task_manifest(const Survey::Task& task, const std::string& executor) {
  Json requests{{"cpu", cat(task.cpu_millis, "m")}, {"memory", task.memory_bytes}};
  for (const Device& device : parse_devices(task.all_devices))
    requests[device.resource] = requests.value(device.resource, 0) + 1;
  Json pod{
      {"apiVersion", "v1"},
      {"kind", "Pod"},
      {"metadata", {{"name", task.name}, {"namespace", executor}, {"labels", {{executor_label, executor}}}}},
      {"spec", {{"nodeName", task.node}, {"containers", Json::array({{{"resources", {{"requests", requests}}}}})}}}};
  if (!task.all_devices.empty()) pod["metadata"]["annotations"]["berth/devices"] = join(task.all_devices, ",");
  return pod;
}

std::optional<Time> deadline_of(const Survey::Task& task) {
  return task.live && task.deadline ? std::optional(std::chrono::floor<Duration>(*task.deadline)) : std::nullopt;
}

class Reconciler {
 public:
  Reconciler(SiteStore& store, const Caller& caller, const Survey& survey, const std::string& executor)
      : store_(store), caller_(caller), survey_(survey), executor_(executor) {}

  std::vector<std::string> run() {
    std::map<std::pair<std::string, int>, std::vector<const Survey::Task*>, std::greater<>> strays;
    for (const Survey::Task& task : survey_.tasks) {
      const bool is_known = task.pod && storage::has_attempt(store_.sql(), task.pod->workload_uid, task.pod->attempt);
      if (task.pod && !is_known) strays[{task.pod->workload_uid, task.pod->attempt}].push_back(&task);
      if (task.live && !is_known && subdomain.accepts(task.node)) outside_.push_back(&task);
    }
    // The latest attempt of each workload first, since that makes the earlier ones moot.
    for (const auto& [key, tasks] : strays) take_stray(key.first, key.second, tasks);
    for (const auto& [id, workload] : store_.state().site().workloads) {
      const int attempt = workload.status.history.attempts;
      if (awaits_stray(workload) && !strays.contains({workload.uid, attempt}))
        follow_stray(store_.state(), workload, {attempt});
    }
    try_following(survey_.machines.value_or(std::vector<Survey::Machine>()));
    return std::move(news_);
  }

 private:
  void take_stray(const std::string& uid, int attempt, const std::vector<const Survey::Task*>& tasks) {
    Stray stray{attempt};
    std::map<std::pair<std::string, int>, const Survey::Task*> last_tries;
    for (const Survey::Task* task : tasks) {
      const Survey::Task*& last = last_tries[{task->pod->pod_set, task->pod->rank}];
      if (!last || last->pod->try_number < task->pod->try_number) last = task;
      stray.live = stray.live || task->live;
      stray.overdue = stray.overdue || deadline_of(*task).value_or(Time::max()) <= store_.signature().at;
    }
    for (const auto& [rank, task] : last_tries) {
      stray.succeeded += task->exit_code == 0 ? 1 : 0;
      if (task->exit_code > 0 && !stray.failure) stray.failure = task->exit_code;
    }
    const auto id = storage::find_workload_by_uid(store_.sql(), uid);
    if (storage::record_stray(store_.sql(), uid, attempt, stray.live, store_.signature())) {
      const std::string whose = id ? "workload " + storage::workload_record(store_.sql(), *id).record.name.name
                                   : "an unknown workload with the uid " + uid;
      news_.push_back(formatted("this file did not know of attempt {} of {}{}", attempt, whose,
                                stray.live ? ", which is running" : ", which has ended"));
    }
    const Workload* workload = id ? lookup(store_.state().site().workloads, *id) : nullptr;
    if (workload && !workload->finished()) follow_stray(store_.state(), *workload, stray);
  }

  /// A refusal must not fail the step, or no write could ever mend its cause.
  void try_following(const std::vector<Survey::Machine>& machines) {
    store_.flush();
    try {
      store_.write(std::string(store_.signature().actor), [&] { follow_machines(machines); });
    } catch (const Error& error) {
      news_.push_back(formatted("the Nodes do not follow the machines: {}", error.what()));
    }
  }

  void follow_machines(const std::vector<Survey::Machine>& machines) {
    Json items = Json::array();
    std::set<ObjectKey> present;
    for (const Survey::Machine& machine : machines) {
      if (!subdomain.accepts(machine.name) || !label_value.accepts(machine.name)) {
        news_.push_back(formatted("the machine {} is left out, since that is no valid name for a Node", machine.name));
        continue;
      }
      items.push_back(machine_manifest(machine, executor_));
      present.insert({.kind = Kind::Node, .name = {.name = machine.name, .space = ""}});
    }
    for (const Survey::Task* task : outside_) {
      items.push_back(task_manifest(*task, executor_));
      present.insert({.kind = Kind::Pod, .name = {.name = task->name, .space = executor_}});
    }
    if (survey_.machines) retire_absent(Kind::Node, present, items);
    retire_absent(Kind::Pod, present, items);
    if (items.empty()) return;
    apply_manifests(store_, caller_, manifests::read_own_manifests(std::move(items), executor_), {});
  }

  /// What the executor once listed is deleted. A Node that somebody applied is kept, but nothing can run on it.
  void retire_absent(Kind kind, const std::set<ObjectKey>& present, Json& items) {
    Delete gone{.space = executor_, .kind = std::string(name_of(kind))};
    for (const storage::StoredObject& stored :
         storage::list_objects(store_.sql(), kind, kind == Kind::Pod ? executor_ : "")) {
      if (present.contains(stored.key)) continue;
      Json object = Json::parse(stored.document);
      if (object["metadata"].value("labels", Json::object()).contains(executor_label)) {
        gone.names.push_back(stored.key.name.name);
      } else if (kind == Kind::Node) {
        object.update({{"apiVersion", "v1"}, {"kind", "Node"}});
        object["metadata"]["name"] = stored.key.name.name;
        object["status"]["conditions"] = Json::array({{{"type", "Ready"}, {"status", "False"}}});
        items.push_back(std::move(object));
      }
    }
    if (!gone.names.empty()) remove(store_, caller_, gone);
  }

  SiteStore& store_;
  const Caller& caller_;
  const Survey& survey_;
  const std::string& executor_;
  std::vector<const Survey::Task*> outside_;
  std::vector<std::string> news_;
};

}  // namespace

std::vector<std::string> reconcile(SiteStore& store, const Caller& caller, const Survey& survey,
                                   const std::string& executor) {
  return Reconciler(store, caller, survey, executor).run();
}

std::optional<Time> next_stray_deadline(const Survey& survey, Time now) {
  std::optional<Time> next;
  for (const Survey::Task& task : survey.tasks) {
    if (deadline_of(task) > now) keep_earliest(next, deadline_of(task));
  }
  return next;
}

std::vector<Stop> strays_to_stop(SiteStore& store, const Survey& survey, std::optional<Time> next_deadline) {
  std::vector<Stop> orders;
  for (const Survey::Task& task : survey.tasks) {
    if (!task.live || !task.pod) continue;
    const auto id = storage::find_workload_by_uid(store.sql(), task.pod->workload_uid);
    const Workload* workload = id ? lookup(store.state().site().workloads, *id) : nullptr;
    if (workload && storage::has_attempt(store.sql(), workload->uid, task.pod->attempt)) continue;
    if (id && storage::is_stray_killed(store.sql(), *id)) {
      orders.push_back({.pod = *task.pod, .cause = "it was cancelled", .grace_seconds = 0});
    } else if (deadline_of(task).value_or(Time::max()) < next_deadline.value_or(Time::max())) {
      orders.push_back({.pod = *task.pod, .cause = "it reached its time limit"});
    } else if (id && (!workload || !workload->spec.active)) {
      orders.push_back({.pod = *task.pod, .cause = workload ? "it was held" : "it was cancelled"});
    }
  }
  return orders;
}

}  // namespace berth::api
