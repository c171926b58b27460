#include "executors/nomad/cluster.h"

#include <boost/algorithm/string.hpp>
#include <cmath>

#include "base/lookup.h"
#include "base/text.h"
#include "executors/pod/pod_script.h"

namespace berth::nomad {
namespace {

using namespace std::chrono_literals;

constexpr std::int64_t mebibyte = 1 << 20;
constexpr std::string_view job_prefix = "berth.";
constexpr std::string_view errand_prefix = "berth-errand.";
constexpr std::string_view deadline_prefix = "pod-until-";

bool is_nvidia_gpu(const Json& group) {
  return string_at(group, "/Vendor") == "nvidia" && string_at(group, "/Type") == "gpu";
}

Client read_client(const Json& node, const std::string& driver) {
  const auto total_mhz = number_at(node, "/NodeResources/Cpu/CpuShares");
  const auto cores = std::max<std::int64_t>(1, number_at(node, "/NodeResources/Cpu/TotalCpuCores"));
  const auto free_mhz = total_mhz - number_at(node, "/ReservedResources/Cpu/CpuShares");
  Client client{.id = string_at(node, "/ID"),
                .address = at(node, "/Attributes").value("unique.network.ip-address", ""),
                .modify_index = number_at(node, "/ModifyIndex"),
                .mhz_per_core = static_cast<double>(total_mhz) / static_cast<double>(cores)};
  Survey::Machine& machine = client.machine;
  machine.name = boost::to_lower_copy(string_at(node, "/Name"));
  machine.cpu_millis = total_mhz == 0 ? 0 : free_mhz * cores * 1000 / total_mhz;
  machine.memory_bytes = mebibyte * (number_at(node, "/NodeResources/Memory/MemoryMB") -
                                     number_at(node, "/ReservedResources/Memory/MemoryMB"));
  machine.ready = string_at(node, "/Status") == "ready";
  machine.open = string_at(node, "/SchedulingEligibility") == "eligible" &&
                 at(node, (formatted("/Drivers/{}/Healthy", driver)).c_str()) == true;
  machine.draining = !at(node, "/DrainStrategy").is_null();
  for (const auto& entry : at(node, "/Meta").items()) {
    if (!entry.key().starts_with("connect.")) machine.labels[entry.key()] = entry.value();
  }
  for (const Json& group : at(node, "/NodeResources/Devices")) {
    for (const Json& device : at(group, "/Instances")) {
      if (!is_nvidia_gpu(group) || at(device, "/Healthy") != true) continue;
      client.gpu_models[machine.devices.emplace_back(string_at(device, "/ID"))] = string_at(group, "/Name");
    }
  }
  return client;
}

/// "complete" says nothing of success: a task that was killed ends so too.
void read_outcome(const Json& stub, Allocation& allocation) {
  bool restarted = false;
  for (const Json& event : at(stub, "/TaskStates/main/Events")) {
    // What follows is Nomad trying it again, which the pod's script declines.
    if (allocation.ended_at) break;
    const std::string type = string_at(event, "/Type");
    const std::chrono::system_clock::time_point time(std::chrono::nanoseconds(number_at(event, "/Time")));
    if (type == "Started") restarted = restarted || std::exchange(allocation.started_at, time);
    if (type == "Failed Restoring Task") restarted = true;
    if (type == "Killing") allocation.interrupted = true;
    if (type == "Driver Failure" || type == "Failed Validation" || type == "Setup Failure")
      allocation.failure = string_at(event, "/DisplayMessage");
    if (type != "Terminated") continue;
    const auto signal = number_at(event, "/Signal");
    allocation.ended_at = time;
    allocation.exit_code = static_cast<int>(signal > 0 ? 128 + signal : number_at(event, "/ExitCode"));
    allocation.out_of_memory = string_at(event, "/Details/oom_killed") == "true";
    // Nomad records the loss of its own executor as an end too, with a message and no real status.
    if (signal == 0 && *allocation.exit_code <= 0 && !string_at(event, "/Message").empty())
      allocation.exit_code.reset();
  }
  if (restarted && allocation.exit_code == pod::started_before_status) allocation.exit_code.reset();
  if (!allocation.exit_code && allocation.failure.empty()) allocation.interrupted = true;
}

Allocation read_allocation(const Json& stub, const std::string& space) {
  using Phase = Allocation::Phase;
  const std::string status = string_at(stub, "/ClientStatus");
  Allocation allocation{
      .id = string_at(stub, "/ID"),
      .phase = status == "pending"   ? Phase::Pending
               : status == "running" ? Phase::Running
               : status == "unknown" ? Phase::OutOfTouch
                                     : Phase::Ended,
      .pod = string_at(stub, "/Namespace") == space ? pod_of_job(string_at(stub, "/JobID")) : std::nullopt,
      .node = boost::to_lower_copy(string_at(stub, "/NodeName"))};
  for (const Json& task : at(stub, "/AllocatedResources/Tasks")) {
    allocation.mhz += number_at(task, "/Cpu/CpuShares");
    allocation.memory_bytes += mebibyte * number_at(task, "/Memory/MemoryMB");
    for (const Json& group : at(task, "/Devices")) {
      for (const Json& id : at(group, "/DeviceIDs")) allocation.devices.push_back(id);
    }
  }
  if (!allocation.pod) return allocation;
  read_outcome(stub, allocation);
  if (allocation.ended_at || !allocation.failure.empty()) {
    allocation.is_kept = allocation.phase != Phase::Ended && string_at(stub, "/DesiredStatus") == "run";
    allocation.phase = Phase::Ended;
  }
  if (const std::string group = string_at(stub, "/TaskGroup"); group.starts_with(deadline_prefix))
    allocation.deadline.emplace(std::chrono::seconds(std::strtoll(&group[deadline_prefix.size()], nullptr, 10)));
  return allocation;
}

}  // namespace

std::string job_id(const PodId& pod) {
  return formatted("{}{}.{}", job_prefix, pod.workload_uid, pod_folder_name(pod));
}

std::string errand_id(const PodId& pod, const std::string& purpose) {
  return formatted("{}{}.{}", errand_prefix, job_id(pod).substr(job_prefix.size()), purpose);
}

std::string group_name(const Launch& pod) {
  if (!pod.deadline) return "pod";
  const auto seconds = std::chrono::ceil<std::chrono::seconds>(pod.deadline->time_since_epoch());
  return cat(deadline_prefix, seconds.count());
}

std::optional<PodId> pod_of_job(const std::string& job) {
  if (!job.starts_with(job_prefix)) return std::nullopt;
  auto dot = job.size();
  for (int i = 0; i < 4 && dot > job_prefix.size(); ++i) dot = job.rfind('.', dot - 1);
  if (dot <= job_prefix.size()) return std::nullopt;
  return pod_of_folder(job.substr(job_prefix.size(), dot - job_prefix.size()), job.substr(dot + 1));
}

/// It is read whenever the stream of events cannot be relied on, and now and then in case that has skipped.
bool Cluster::needs_whole_list(const AllocationNews::News& news, std::int64_t index) const {
  if (index == whole_list_index_) return false;
  // No event tells of the garbage collector's work.
  const bool lacks_an_event = allocations_index_ > std::max(news.index, whole_list_index_);
  return !news.is_live || lacks_an_event || Steady::now() >= whole_list_due_;
}

Cluster::Checked Cluster::check_lists(const AllocationNews::News& news, bool may_have_missed) {
  // The indexes first: a change that slips in before the lists are read only has them read again.
  const std::int64_t nodes = api_.index_of("nodes");
  const std::int64_t allocations = api_.index_of("allocations");
  const Checked read{.clients = nodes != nodes_index_,
                     .allocations = may_have_missed || needs_whole_list(news, allocations)};
  if (read.clients) read_clients();
  if (read.allocations) {
    read_all_allocations();
    whole_list_index_ = allocations;
    whole_list_due_ = Steady::now() + std::clamp<std::chrono::milliseconds>(100ms * std::ssize(listed_), 5s, 1min);
  }
  nodes_index_ = nodes;
  allocations_index_ = allocations;
  next_check_ = Steady::now() + std::chrono::seconds(1);
  return read;
}

bool Cluster::refresh(const AllocationNews::News& news) {
  heard_index_ = news.allocation_ids.empty() ? 0 : news.index;
  const bool is_much = news.allocation_ids.size() > 16 + listed_.size() / 4;
  // It stays set if a call throws, since the news is lost then.
  const bool may_have_missed = std::exchange(may_have_missed_, true) || news.has_gap || is_much;
  const bool is_due = may_have_missed || !news.is_live || Steady::now() >= next_check_;
  const Checked read = is_due ? check_lists(news, may_have_missed) : Checked();
  for (const std::string& id : news.allocation_ids) {
    if (!read.allocations) read_allocation_anew(id);
  }
  may_have_missed_ = false;
  if (!read.allocations && news.allocation_ids.empty()) return read.clients;
  sort_allocations();
  return true;
}

void Cluster::read_clients() {
  std::map<std::string, Client> clients;
  for (const Json& stub : api_.call("GET", {"nodes"})) {
    const std::string id = string_at(stub, "/ID");
    const std::string name = boost::to_lower_copy(string_at(stub, "/Name"));
    // A machine that was set up anew leaves its former self behind, under the same name.
    if (clients.contains(name) && string_at(stub, "/Status") != "ready") continue;
    const Client* known = client(name);
    const bool same = known && known->id == id && known->modify_index == number_at(stub, "/ModifyIndex");
    clients[name] = same ? *known : read_client(api_.call("GET", {"node", id}), driver_);
  }
  clients_ = std::move(clients);
}

void Cluster::read_all_allocations() {
  const Json stubs = allocations_beginning("");
  listed_.clear();
  take_in(stubs);
}

void Cluster::read_allocation_anew(const std::string& id) {
  const Json stubs = allocations_beginning(id);
  listed_.erase(id);
  take_in(stubs);
}

Json Cluster::allocations_beginning(const std::string& prefix) const {
  // An event may arrive before its change can be read, so Nomad is asked to wait for that.
  return api_.call("GET", {"allocations"},
                   {{"namespace", "*"},
                    {"prefix", prefix},
                    {"resources", "true"},
                    {"task_states", "true"},
                    {"index", cat(std::max<std::int64_t>(0, heard_index_ - 1))},
                    {"wait", "1s"}});
}

void Cluster::take_in(const Json& stubs) {
  for (const Json& stub : stubs) {
    listed_[string_at(stub, "/ID")] = {.create_index = number_at(stub, "/CreateIndex"),
                                       .job = string_at(stub, "/JobID"),
                                       .is_complete = string_at(stub, "/ClientStatus") == "complete",
                                       .allocation = read_allocation(stub, api_.space())};
  }
}

std::optional<ErrandEnd> Cluster::end_of_errand(const std::string& id) const {
  return optional_copy(lookup(ended_errands_, id));
}

void Cluster::sort_allocations() {
  std::vector<const Listed*> in_order;
  in_order.reserve(listed_.size());
  for (const auto& [id, listed] : listed_) in_order.push_back(&listed);
  std::ranges::stable_sort(in_order, {}, &Listed::create_index);
  own_.clear();
  others_.clear();
  ended_errands_.clear();
  for (const Listed* listed : in_order) {
    Allocation allocation = listed->allocation;
    if (const std::string& job = listed->job; job.starts_with(errand_prefix)) {
      if (allocation.phase == Allocation::Phase::Ended)
        ended_errands_[job] = listed->is_complete ? ErrandEnd::Done : ErrandEnd::Failed;
    } else if (allocation.pod && !own_.contains(*allocation.pod)) {
      own_.emplace(*allocation.pod, allocation);
    } else if (allocation.phase != Allocation::Phase::Ended) {
      allocation.pod.reset();
      others_.push_back(std::move(allocation));
    }
  }
}

const Client* Cluster::client(const std::string& name) const {
  const auto found = clients_.find(name);
  return found == clients_.end() ? nullptr : &found->second;
}

const Allocation* Cluster::allocation(const PodId& pod) const {
  const auto found = own_.find(pod);
  return found == own_.end() ? nullptr : &found->second;
}

Survey Cluster::survey(const std::function<bool(const PodId&)>& is_known) const {
  Survey survey{.machines = std::vector<Survey::Machine>()};
  std::vector<std::string> taken;
  const auto add = [&](const Allocation& each) {
    const Client* host = client(each.node);
    const double cores = host && host->mhz_per_core > 0 ? static_cast<double>(each.mhz) / host->mhz_per_core : 0;
    const bool live = each.phase < Allocation::Phase::OutOfTouch;
    const bool was_cut_off = each.interrupted && each.exit_code != 0;
    survey.tasks.push_back({.name = each.id,
                            .pod = each.pod,
                            .live = live,
                            .exit_code = live || was_cut_off ? std::nullopt : each.exit_code,
                            .node = each.node,
                            .cpu_millis = static_cast<std::int64_t>(std::ceil(1000 * cores)),
                            .memory_bytes = each.memory_bytes,
                            .all_devices = each.pod ? each.devices : std::vector<std::string>(),
                            .deadline = each.deadline});
    if (live && !each.pod) taken.insert(taken.end(), each.devices.begin(), each.devices.end());
  };
  std::ranges::for_each(others_, add);
  for (const auto& [pod, each] : own_) {
    if (!is_known(pod)) add(each);
  }
  // berth picks GPUs by id, so those of other jobs are left out of their machine.
  for (const auto& [name, each] : clients_) {
    std::erase_if(survey.machines->emplace_back(each.machine).devices,
                  [&](const std::string& id) { return std::ranges::count(taken, id) > 0; });
  }
  return survey;
}

}  // namespace berth::nomad
