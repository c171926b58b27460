#include "api/kubernetes/pod_view.h"

#include "api/operations/pod_identity.h"

namespace berth::api::kubernetes {

using namespace engine;

namespace {

std::string_view phase_of(PodState state) {
  if (state < PodState::Running) return "Pending";
  return state <= PodState::Stopping ? "Running" : state == PodState::Succeeded ? "Succeeded" : "Failed";
}

/// berth knows only that of the pod as a whole.
Json container_state(const PodRecord& run) {
  if (run.ended_at.empty() && run.started_at.empty()) return {{"waiting", {{"reason", "ContainerCreating"}}}};
  if (run.ended_at.empty()) return {{"running", {{"startedAt", run.started_at}}}};
  Json end{{"reason", run.state == name_of(PodState::Succeeded) ? "Completed"
                      : run.state == name_of(PodState::Failed)  ? "Error"
                                                                : run.state},
           {"exitCode", run.exit_code.value_or(-1)},
           {"finishedAt", run.ended_at}};
  if (!run.started_at.empty()) end["startedAt"] = run.started_at;
  return {{"terminated", end}};
}

Json pod_status(const TaskRuns& task, const Json& containers) {
  const bool is_ready = task.state() == PodState::Running;
  Json status{{"phase", phase_of(task.state())},
              {"conditions", Json::array({{{"type", "PodScheduled"}, {"status", "True"}}})}};
  for (const char* type : {"ContainersReady", "Ready"})
    status["conditions"].push_back({{"type", type}, {"status", is_ready ? "True" : "False"}});
  if (task.state() == PodState::Stopping) status["reason"] = "Terminating";
  if (!task.latest().started_at.empty()) status["startTime"] = task.latest().started_at;
  for (const Json& container : containers) {
    Json& own = status["containerStatuses"].emplace_back(Json{{"name", container["name"]},
                                                              {"ready", is_ready},
                                                              {"restartCount", task.runs.size() - 1},
                                                              {"state", container_state(task.latest())}});
    if (task.runs.size() > 1) own["lastState"] = container_state(task.runs[task.runs.size() - 2]);
  }
  return status;
}

}  // namespace

Json pod_object(const WorkloadFacts& facts, const TaskRuns& task) {
  const PodIdentity identity = identity_of(facts.workload, task.pod_set, task.latest().task);
  const Json& owner = facts.object["metadata"];
  const std::string& first_start = task.runs.front().started_at;
  Json spec = facts.object["spec"]["podSets"][task.pod_set]["template"].value("spec", Json::object());
  if (!task.latest().node.empty()) spec["nodeName"] = task.latest().node;
  for (Json& container : spec["containers"]) {
    if (text_at(container, "/name").empty()) container["name"] = "main";
  }
  Json status = pod_status(task, spec["containers"]);
  const Json reference{{"apiVersion", facts.object["apiVersion"]},
                       {"kind", "Workload"},
                       {"name", owner["name"]},
                       {"uid", owner["uid"]},
                       {"controller", true}};
  return {{"apiVersion", "v1"},
          {"kind", "Pod"},
          {"metadata",
           {{"name", identity.name},
            {"namespace", owner["namespace"]},
            {"uid", identity.uid},
            {"resourceVersion", owner["resourceVersion"]},
            {"creationTimestamp", first_start.empty() ? format_time(facts.workload.created_at) : first_start},
            {"labels", identity.labels},
            {"annotations", identity.annotations},
            {"ownerReferences", Json::array({reference})}}},
          {"spec", std::move(spec)},
          {"status", std::move(status)}};
}

std::vector<Item::Cell> pod_cells(const Json& pod) {
  const std::size_t containers = value_at(pod, "/spec/containers").size();
  const Json& first = value_at(pod, "/status/containerStatuses/0");
  std::string state = text_at(pod, "/status/phase");
  for (const std::string& better : {text_at(first, "/state/waiting/reason"), text_at(first, "/state/terminated/reason"),
                                    text_at(pod, "/status/reason")})
    state = better.empty() ? state : better;
  return {{"Ready", formatted("{}/{}", text_at(first, "/ready") == "true" ? containers : 0, containers)},
          {"Status", state},
          {"Restarts", text_at(first, "/restartCount")},
          {"Node", text_at(pod, "/spec/nodeName"), true}};
}

}  // namespace berth::api::kubernetes
