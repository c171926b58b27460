#include "tools/slurm/show.h"

#include <iostream>

#include "base/descriptor.h"
#include "base/host_list.h"
#include "tools/berth/output.h"
#include "tools/slurm/node_view.h"
#include "tools/slurm/queue_fields.h"
#include "tools/slurm/syntax/features.h"

namespace berth::slurm {
namespace {

std::string known_time(std::optional<Time> time) { return time ? local_time(*time) : "Unknown"; }
std::string limit_or(std::optional<int> seconds, const char* otherwise) {
  return seconds ? full_span(*seconds) : otherwise;
}

std::string array_keys(const JobView& view) {
  const JobRecord& job = view.job();
  if (!job.array_index) return "";
  return formatted(" ArrayJobId={} ArrayTaskId={}{}", job.array_id, view.array_tasks(),
                   job.array_limit ? cat(" ArrayTaskThrottle=", *job.array_limit) : "");
}

Words lines_of(const JobView& view) {
  const JobRecord& job = view.job();
  const std::string& user = job.workload.submitted_by;
  const SlurmJob seen = view.for_programs();
  const bool is_placed = view.state() != JobState::Pending && !seen.nodes.empty();
  const auto per_cpu = seen.noted("SLURM_MEM_PER_CPU");
  Words lines{formatted("JobId={}{} JobName={}", view.raw_id(), array_keys(view), job.title),
              formatted("UserId={}({}) GroupId={}({})", user, uid_of(user), group_of(user), gid_of(user)),
              formatted("Priority={} Nice={} Account={} QOS={}", view.priority(), view.nice(), or_null(job.account),
                        view.qos()),
              formatted("JobState={} Reason={} Dependency={}", name_of(view.state()), view.reason(),
                        or_null(view.dependencies())),
              formatted("Requeue={:d} Restarts={} BatchFlag={:d} ExitCode={}", job.requeue != false, view.restarts(),
                        job.has_script, exit_text(view.status())),
              formatted("RunTime={} TimeLimit={} TimeMin=N/A", full_span(view.elapsed_seconds()),
                        limit_or(job.workload.time_limit_seconds, "UNLIMITED")),
              formatted("SubmitTime={} EligibleTime={}", local_time(view.submitted()),
                        known_time(std::max(parse_time(job.not_before), std::optional(view.submitted())))),
              formatted("StartTime={} EndTime={} Deadline=N/A", known_time(view.expected_start()),
                        known_time(view.expected_end())),
              formatted("Partition={} Workload={}", view.partition(), job.workload.name.text()),
              formatted("ReqNodeList={} ExcNodeList={}", or_null(view.note("nodelist")), or_null(view.note("exclude"))),
              formatted("NodeList={}", is_placed ? fold_hosts(seen.nodes) : "")};
  if (is_placed) lines.push_back("BatchHost=" + seen.nodes.front());
  lines.insert(
      lines.end(),
      {formatted("NumNodes={} NumCPUs={} NumTasks={} CPUs/Task={}", view.node_count(), view.cpus(), view.tasks(),
                 seen.noted("SLURM_CPUS_PER_TASK").value_or(1)),
       "TRES=" + view.resources(),
       formatted("MinCPUsNode={} MinMemory{}={}", view.least_cpus_per_node(), per_cpu ? "CPU" : "Node",
                 size_text(per_cpu ? *per_cpu << 20 : job.memory_bytes)),
       formatted("Features={} OverSubscribe={}", or_null(view.note("features")), job.exclusive ? "NO" : "OK"),
       "Command=" + or_null(job.command.empty() || view.note("batch") == "inline" ? "" : join(job.command, " ")),
       "WorkDir=" + job.directory});
  if (!job.reservation.empty()) lines.push_back("Reservation=" + job.reservation);
  if (!job.comment.empty()) lines.push_back("Comment=" + job.comment);
  if (!job.output_file.empty())
    lines.insert(lines.end(), {"StdErr=" + view.path_of(job.error_file.empty() ? job.output_file : job.error_file),
                               "StdIn=" + (job.input_file.empty() ? "/dev/null" : view.path_of(job.input_file)),
                               "StdOut=" + view.path_of(job.output_file)});
  if (job.gpus > 0) lines.push_back(cat("TresPerNode=gres:gpu:", job.gpus));
  return lines;
}

std::string resources_in(const NodeShare& share) {
  return cat("cpu=", share.cpus, ",mem=", share.memory_bytes >> 20, 'M',
             share.gpus > 0 ? cat(",gres/gpu=", share.gpus) : "");
}

Words lines_of(const Inventory::Node& node) {
  const NodeShare size = share_in(node.capacity);
  const NodeShare used = share_in(node.used);
  const std::string features = or_null(join(features_of(node), ","));
  const NodeState state = state_of(node);
  Words lines{"NodeName=" + node.name,
              formatted("CPUAlloc={} CPUEfctv={} CPUTot={} CPULoad=N/A", used.cpus, size.cpus, size.cpus),
              "AvailableFeatures=" + features,
              "ActiveFeatures=" + features,
              "Gres=" + gres_text(node, node.capacity),
              formatted("NodeAddr={} NodeHostName={}", node.name, node.name),
              formatted("RealMemory={} AllocMem={} FreeMem=N/A", size.memory_bytes >> 20, used.memory_bytes >> 20),
              "State=" + (state == NodeState::Drained    ? "IDLE+DRAIN"
                          : state == NodeState::Draining ? "MIXED+DRAIN"
                                                         : uppercase(long_name(state))),
              "Partitions=" + join(node.queues, ","),
              "CfgTRES=" + resources_in(size),
              "AllocTRES=" + resources_in(used)};
  if (!node.reason.empty()) lines.push_back("Reason=" + node.reason);
  return lines;
}

Words lines_of(const Inventory::Queue& queue, const Inventory& inventory) {
  NodeShare all{.cpus = 0};
  Words names;
  for (const Inventory::Node& node : inventory.nodes) {
    if (!contains(node.queues, queue.name)) continue;
    const NodeShare size = share_in(node.capacity);
    all = {.cpus = all.cpus + size.cpus,
           .gpus = all.gpus + size.gpus,
           .memory_bytes = all.memory_bytes + size.memory_bytes};
    names.push_back(node.name);
  }
  return {"PartitionName=" + queue.name,
          formatted("AllowGroups=ALL AllowAccounts=ALL AllowQos=ALL Default={}", queue.is_default ? "YES" : "NO"),
          "DefaultTime=" + limit_or(queue.default_time_limit_seconds, "NONE"),
          formatted("MaxNodes=UNLIMITED MaxTime={} MinNodes=0 MaxCPUsPerNode=UNLIMITED",
                    limit_or(queue.maximum_time_limit_seconds, "UNLIMITED")),
          "Nodes=" + or_null(fold_hosts(sorted_hosts(names))),
          formatted("State={} TotalCPUs={} TotalNodes={}", queue.is_open ? "UP" : "DOWN", all.cpus, names.size()),
          "DefMemPerNode=UNLIMITED MaxMemPerNode=UNLIMITED",
          formatted("TRES={},node={}", resources_in(all), names.size())};
}

Words lines_of(const Inventory::Reservation& reservation) {
  const Time from = parse_time(reservation.from).value();
  const Time until = parse_time(reservation.until).value();
  Words users;
  Words groups;
  for (const std::string& each : reservation.users)
    each.starts_with('@') ? groups.push_back(each.substr(1)) : users.push_back(each);
  Words lines{formatted("ReservationName={} StartTime={} EndTime={} Duration={}", reservation.name, local_time(from),
                        local_time(until), full_span(std::chrono::floor<Seconds>(until - from).count())),
              formatted("Nodes={} NodeCnt={} Flags={}SPEC_NODES", fold_hosts(sorted_hosts(reservation.nodes)),
                        reservation.nodes.size(), reservation.users.empty() ? "MAINT," : ""),
              formatted("Users={} Groups={} Accounts=(null) State={}",
                        reservation.users.empty() ? "root" : or_null(join(users, ",")), or_null(join(groups, ",")),
                        from <= wall_time() ? "ACTIVE" : "INACTIVE")};
  if (!reservation.reason.empty()) lines.push_back("Comment=" + reservation.reason);
  return lines;
}

class Shower {
 public:
  Shower(Context& context, const std::string& which, bool on_one_line)
      : context_(context), which_(which), on_one_line_(on_one_line) {}

  int jobs() {
    const JobId id = which_.empty() ? JobId() : checked_id(which_);
    auto found = views_of(which_.empty() ? context_.jobs({.since = format_time(wall_time() - least_job_age)})
                                         : context_.jobs_of(id));
    if (found.empty() && !which_.empty()) throw Refusal("slurm_load_jobs error: Invalid job id specified");
    if (found.empty()) std::cout << "No jobs in the system\n";
    for (const JobView& job : id.indexes.empty() ? folded(std::move(found)) : found) print(lines_of(job));
    return 0;
  }

  int nodes() {
    const Inventory& inventory = context_.inventory(true);
    const Words wanted = hosts(which_);
    for (const std::string& name : wanted) {
      if (!find_by(inventory.nodes, &Inventory::Node::name, name)) return say_not_found("Node", name);
    }
    for (const Inventory::Node* node : nodes_in_order(inventory)) {
      if (is_wanted(wanted, node->name)) print(lines_of(*node));
    }
    return 0;
  }

  int partitions() {
    const Inventory& inventory = context_.inventory(true);
    if (!which_.empty() && !find_partition(inventory, which_)) return say_not_found("Partition", which_);
    for (const Inventory::Queue& queue : inventory.queues) {
      if (which_.empty() || queue.name == object_name(which_)) print(lines_of(queue, inventory));
    }
    return 0;
  }

  int reservations() {
    const auto& all = context_.inventory(true).reservations;
    if (!which_.empty() && !find_by(all, &Inventory::Reservation::name, object_name(which_)))
      return say_not_found("Reservation", which_);
    if (all.empty()) std::cout << "No reservations in the system\n";
    for (const Inventory::Reservation& each : all) {
      if (which_.empty() || each.name == object_name(which_)) print(lines_of(each));
    }
    return 0;
  }

  static int configuration() {
    const ByName<std::string> values{{"ClusterName", slurm_cluster_name},
                                     {"JobRequeue", "1"},
                                     {"KillWait", cat(Job().grace_seconds, " sec")},
                                     {"MaxArraySize", "10000"},
                                     {"MinJobAge", cat(Seconds(least_job_age).count(), " sec")},
                                     {"MpiDefault", "none"},
                                     {"SchedulerType", "berth"},
                                     {"SelectType", "select/cons_tres"}};
    for (const auto& [key, value] : values) std::cout << formatted("{:24}= {}\n", key, value);
    return 0;
  }

  [[nodiscard]] int host_names() const {
    const std::string list = which_.empty() ? tools::variable("SLURM_JOB_NODELIST") : which_;
    if (list.empty()) throw Refusal("host list is empty");
    for (const std::string& name : hosts(list)) std::cout << name << '\n';
    return 0;
  }

  [[nodiscard]] int host_list(bool sorts) const {
    const Words names = hosts(which_.starts_with('/') ? read_file(which_) : which_);
    std::cout << fold_hosts(sorts ? sorted_hosts(names) : names) << '\n';
    return 0;
  }

 private:
  static Words hosts(const std::string& list) {
    const auto names = expand_hosts(list);
    if (!names) throw Refusal("Invalid hostlist: " + list);
    return *names;
  }

  static int say_not_found(std::string_view kind, const std::string& name) {
    std::cout << formatted("{} {} not found\n", kind, printable(name));
    return 1;
  }

  void print(Words lines) const {
    for (std::string& line : lines) line = printable(line);
    std::cout << join(lines, on_one_line_ ? " " : "\n   ") << (on_one_line_ ? "\n" : "\n\n");
  }

  Context& context_;
  const std::string& which_;
  bool on_one_line_;
};

}  // namespace

int show(Context& context, const std::string& what, const std::string& which, bool on_one_line) {
  Shower shower(context, which, on_one_line);
  const auto begins = [word = lowercase(what)](std::string_view name) {
    return !word.empty() && name.starts_with(word);
  };
  if (begins("jobs") || begins("jobid")) return shower.jobs();
  if (begins("nodes") || begins("nodename")) return shower.nodes();
  if (begins("partitions") || begins("partitionname")) return shower.partitions();
  if (begins("reservations") || begins("reservationname")) return shower.reservations();
  if (begins("config")) return Shower::configuration();
  if (begins("hostnames")) return shower.host_names();
  if (begins("hostlistsorted")) return shower.host_list(!begins("hostlist"));
  throw Refusal(
      formatted("berth cannot show \"{}\"; it shows job, node, partition, reservation, config, hostnames, hostlist and "
                "hostlistsorted",
                what));
}

}  // namespace berth::slurm
