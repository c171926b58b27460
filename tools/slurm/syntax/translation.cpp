#include "tools/slurm/syntax/translation.h"

#include <sys/utsname.h>
#include <unistd.h>

#include <filesystem>
#include <set>
#include <utility>

#include "base/host_list.h"
#include "base/notify.h"
#include "base/signals.h"
#include "base/text.h"
#include "tools/slurm/syntax/features.h"
#include "tools/slurm/syntax/formats.h"

namespace berth::slurm {
namespace {

/// Cut at the commas outside of quotes.
Words export_items(const Options& options) {
  Words items;
  for (const std::string& part : split(options.text("export"), ',')) {
    const bool is_in_quotes = !items.empty() && (std::ranges::count(items.back(), '"') % 2 == 1 ||
                                                 std::ranges::count(items.back(), '\'') % 2 == 1);
    is_in_quotes ? void(items.back() += "," + part) : items.push_back(part);
  }
  return items;
}

class Translator {
 public:
  Translator(const Options& options, const SiteFacts& site, Strictness strictness)
      : options_(options), site_(site), is_strict_(strictness == Strictness::AsSlurm), sizes_(options) {}

  Translation translate() {
    for (const std::string& name : refused_among(options_)) cannot(name, "it is not supported by berth");
    for (const std::string& name : ignored_among(options_)) warnings_.push_back(name + " is ignored");
    read_times();
    read_array();
    read_signal();
    choose_partition();
    choose_nodes();
    size_pods();
    read_topology();
    read_priority();
    read_dependencies();
    read_mail();
    read_the_rest();
    note_sizes();
    return {.job = std::move(job_), .warnings = std::move(warnings_)};
  }

 private:
  void cannot(std::string_view option, std::string_view why, std::string_view phrase = "") {
    if (is_strict_) throw Refusal(formatted("{}{}{}: {}", phrase, phrase.empty() ? "" : ": ", option, why));
    warnings_.push_back(formatted("{} is ignored: {}", option, why));
  }

  void read_times() {
    const std::string time = options_.text("time");
    const auto limit = time_limit(time);
    if (options_.has("time") && !limit)
      throw Refusal(
          formatted("Invalid --time specification: {} is not a length of time, such as 30 or 1-12:00:00", time),
          unreadable_status);
    if (limit > 0) job_.time_limit_seconds = limit;
    if (!options_.has("begin")) return;
    const auto begin = moment(options_.text("begin"), site_.now, true);
    if (!begin)
      throw Refusal(formatted("Invalid --begin specification: {} is not a time, such as 22:00 or now+2hours",
                              options_.text("begin")),
                    unreadable_status);
    job_.not_before = format_time(*begin);
  }

  void read_array() {
    if (!options_.has("array")) return;
    std::string given = options_.text("array");
    std::erase_if(given, [](char letter) { return letter == '[' || letter == ']'; });
    // That is no limit.
    if (given.ends_with("%0")) given.resize(given.size() - 2);
    const auto array = array_indexes(given);
    if (!array)
      throw Refusal(
          formatted("Invalid job array specification: {} is not a list of at most 1000000 indexes, such as 1-100%5",
                    options_.text("array")));
    job_.array = array->indexes;
    job_.array_limit = array->limit;
    note_array(job_);
  }

  void read_signal() {
    if (!options_.has("signal")) return;
    const std::string given = options_.text("signal");
    const std::string marks = uppercase(given.substr(0, given.find(':') + 1));
    const auto parts = split(given.substr(marks.size()), '@');
    const auto signal = parse_signal(parts[0]);
    const auto lead = parts.size() > 1 ? parse_integer(parts[1]) : 60;
    if (!signal || parts.size() > 2 || !(lead >= 0 && lead <= 65535) ||
        marks.find_first_not_of("BR:") != std::string::npos)
      throw Refusal(formatted("Invalid --signal specification: {} is not of the form [B:]SIGNAL[@SECONDS]", given),
                    unreadable_status);
    job_.warning_signal = formatted("{}@{}s", signal_name(*signal), std::max<std::int64_t>(1, lead.value()));
    job_.warns_steps = is_strict_ && !contains(marks, 'B');
  }

  void choose_partition() {
    const Inventory& inventory = site_.inventory(false);
    const Words names = options_.text("partition").empty() ? Words{""} : split(options_.text("partition"), ',');
    const auto allows_the_time = [&](const Inventory::Queue& queue) {
      return !queue.maximum_time_limit_seconds || job_.time_limit_seconds <= queue.maximum_time_limit_seconds;
    };
    bool is_found = false;
    for (const std::string& name : names) {
      const Inventory::Queue* queue = find_partition(inventory, name);
      // A site of one has no queue before its first job, and `berth submit` may name another.
      if (!queue && is_strict_ && !(inventory.queues.empty() && (name.empty() || name == "default")))
        throw Refusal(name.empty() ? "No partition specified or system default partition; name one with --partition"
                                   : formatted("Invalid partition name specified: {}; see: sinfo", name));
      if (queue && (!is_found || (!allows_the_time(queue_) && allows_the_time(*queue)))) queue_ = *queue;
      is_found = is_found || queue != nullptr;
    }
    job_.queue = is_found ? queue_.name : names[0].empty() ? "default" : object_name(names[0]);
    if (names.size() == 1) return;
    job_.notes["partitions"] = options_.text("partition");
    warnings_.push_back(formatted("--partition: a job waits in one partition, and this one in {}", job_.queue));
  }

  void choose_by_features() {
    if (options_.text("constraint").empty() && sizes_.gpu_types.empty()) return;
    const Features features(queue_, site_.inventory(true).nodes);
    LabelSets sets(1);
    try {
      if (!options_.text("constraint").empty()) sets = features.of_constraint(options_.text("constraint"));
    } catch (const Refusal& refusal) {
      cannot("--constraint", refusal.what());
    }
    for (const std::string& type : sizes_.gpu_types) {
      const LabelSets of_type = features.of_gpu_type(type);
      if (of_type.empty())
        cannot("the GPU type " + type, "no node has such a label, and the partition has no such flavor",
               "Requested node configuration is not available");
      if (!of_type.empty()) sets = both(sets, of_type);
    }
    if (sets.empty()) throw Refusal("Requested node configuration is not available: no node has all of these features");
    if (sets != LabelSets(1)) job_.node_labels = std::move(sets);
  }

  Words existing_nodes(std::string_view option) {
    Words names = hosts_of(options_, option);
    for (std::string& name : names) {
      const auto& nodes = site_.inventory(true).nodes;
      if (!find_by(nodes, &Inventory::Node::name, name)) name = object_name(name);
      if (nodes.empty() || find_by(nodes, &Inventory::Node::name, name)) continue;
      cannot(cat("--", option), "there is no node " + name, "Invalid node name specified");
      return {};
    }
    return names;
  }

  void choose_nodes() {
    choose_by_features();
    job_.nodes = existing_nodes("nodelist");
    job_.excluded_nodes = existing_nodes("exclude");
    const std::int64_t named = std::ssize(job_.nodes);
    if (named == 0 || !is_strict_) return;
    if (sizes_.least_nodes > named)
      cannot("--nodelist", "berth gives a job only the nodes that it names, so name as many as --nodes asks for");
    if (!sizes_.most_nodes || sizes_.most_nodes >= named) sizes_.least_nodes = sizes_.most_nodes = named;
  }

  [[nodiscard]] NodeSizes sizes_of_nodes() const {
    NodeSizes sizes;
    const Inventory& inventory = site_.inventory(is_strict_ ? sizes_.depends_on_nodes() : sizes_.memory == 0);
    for (const Inventory::Node& node : inventory.nodes) {
      const bool is_chosen = (job_.nodes.empty() || contains(job_.nodes, node.name)) &&
                             !contains(job_.excluded_nodes, node.name) &&
                             (job_.node_labels.empty() || has_one_of(node, job_.node_labels));
      if (is_chosen && contains(node.queues, queue_.name)) ++sizes[share_in(node.capacity)];
    }
    if (sizes.empty() && !inventory.nodes.empty() && is_strict_)
      throw Refusal("Requested node configuration is not available: the partition has no such node");
    return sizes;
  }

  void size_pods() {
    const NodeSizes sizes = sizes_of_nodes();
    Layout layout = sizes_.layout(is_strict_ ? sizes : NodeSizes());
    if (sizes_.memory == 0) layout.each.memory_bytes = least_memory_among(sizes, layout.each);
    if (sizes_.memory == 0 && layout.each.memory_bytes == 0)
      warnings_.emplace_back("--mem=0: the memory of the nodes is not known, so none is reserved");
    if (layout.nodes < sizes_.least_nodes)
      warnings_.push_back(formatted("can't run {} on {} nodes, setting nnodes to {}", counted(layout.nodes, "task"),
                                    sizes_.least_nodes.value(), layout.nodes));
    job_.pods = static_cast<int>(layout.nodes);
    if (layout.least_nodes < layout.nodes) job_.least_pods = static_cast<int>(layout.least_nodes);
    job_.spread = is_strict_ && layout.nodes > 1;
    job_.resources["cpu"] = cat(layout.each.cpus);
    if (layout.each.memory_bytes > 0) job_.resources["memory"] = cat(layout.each.memory_bytes >> 10, "Ki");
    const auto gpu = std::ranges::find_if(queue_.resources, is_gpu);
    if (layout.each.gpus > 0)
      job_.resources[gpu == queue_.resources.end() || contains(queue_.resources, "nvidia.com/gpu") ? "nvidia.com/gpu"
                                                                                                   : *gpu] =
          cat(layout.each.gpus);
    for (const Gres& other : sizes_.other_resources) add_resource(other);
  }

  void add_resource(const Gres& wanted) {
    const auto found = std::ranges::find_if(queue_.resources, [&](const std::string& name) {
      return name == wanted.name || name.ends_with("/" + wanted.name);
    });
    if (found != queue_.resources.end() && wanted.type.empty())
      job_.resources[*found] = cat(wanted.count);
    else
      cannot("--gres=" + wanted.name, "the partition has no quota of that, or not by type",
             "Invalid generic resource (gres) specification");
  }

  /// A switch is a domain of the lowest level above the hosts.
  void read_topology() {
    Words levels = queue_.levels;
    std::erase(levels, "kubernetes.io/hostname");
    const auto segment = count_of(options_, "segment");
    const std::string switches = options_.text("switches");
    if (!segment && switches.empty()) return;
    if (!switches.empty() && parse_integer(switches.substr(0, switches.find('@'))) < 1)
      throw Refusal("Invalid --switches specification: " + switches, unreadable_status);
    if (levels.empty())
      return warnings_.push_back(
          cat(segment ? "--segment" : "--switches", " is ignored: the partition has no topology above its hosts"));
    if (segment) job_.slices.push_back({.level = levels.back(), .size = static_cast<int>(*segment)});
    if (segment) job_.least_pods.reset();
    if (!switches.empty()) (switches == "1" ? job_.required_level : job_.preferred_level) = levels.back();
  }

  void read_priority() {
    const std::string qos = options_.text("qos");
    if (contains(site_.inventory(false).priority_classes, object_name(qos)))
      job_.priority = object_name(qos);
    else if (!qos.empty() && qos != "normal")
      cannot("--qos", "there is no WorkloadPriorityClass " + object_name(qos), "Invalid qos specification");
    const auto nice =
        options_.has("nice") && options_.text("nice").empty() ? 100 : count_of(options_, "nice", -1'000'000);
    if (nice.value_or(0) != 0 && !job_.priority.empty())
      warnings_.emplace_back("--nice is ignored: --qos sets the priority");
    else if (nice.value_or(0) != 0)
      job_.priority = cat(-nice.value());
  }

  void read_dependencies() {
    Dependencies given = resolved_dependencies(options_.text("dependency"), site_);
    job_.after = std::move(given.after);
    job_.after_any_one = given.any_one;
    job_.singleton = given.singleton;
    const std::string kills = lowercase(options_.text("kill-on-invalid-dep"));
    if (!contains(std::array{"", "yes", "no"}, kills))
      throw Refusal("Invalid --kill-on-invalid-dep specification: it is yes or no", unreadable_status);
    job_.waits_in_vain = is_strict_ ? kills != "yes" : kills == "no";
  }

  void read_mail() {
    constexpr std::array unsupported{"invalid_depend", "stage_out",     "time_limit", "time_limit_90",
                                     "time_limit_80",  "time_limit_50", "array_tasks"};
    for (const std::string& type :
         options_.has("mail-type") ? split(lowercase(options_.text("mail-type")), ',') : Words()) {
      if (type == "all") {
        for (const std::string_view each : names_of(Occasion{})) job_.notify_on.emplace_back(each);
      } else if (from_name<Occasion>(type)) {
        job_.notify_on.push_back(type);
      } else if (contains(unsupported, type)) {
        warnings_.push_back(formatted("--mail-type={} is ignored", uppercase(type)));
      } else if (type != "none") {
        cannot("--mail-type", "there is no type " + uppercase(type), "Invalid --mail-type specification");
      }
    }
    const std::string address = options_.text("mail-user");
    if (job_.notify_on.empty() || address.empty()) return;
    if (is_address(address))
      job_.notify = address;
    else
      warnings_.push_back(formatted("--mail-user is ignored: it is not {}", address_form));
  }

  void read_the_rest() {
    job_.title = options_.text("job-name");
    job_.account = options_.text("account");
    job_.reservation = object_name(options_.text("reservation"));
    job_.comment = options_.text("comment");
    job_.held = options_.has("hold");
    job_.exclusive = options_.has("exclusive") && options_.text("exclusive") != "oversubscribe";
    if (options_.has("requeue") || options_.has("no-requeue")) job_.requeue = options_.has("requeue");
    const std::string order = options_.text("distribution");
    if (order.starts_with("plane") || order.starts_with("arbitrary"))
      cannot("--distribution", "berth has only block and cyclic");
    if (!contains(std::array{"", "ALL", "NONE"}, uppercase(options_.text("propagate"))))
      cannot("--propagate", "berth passes on all limits or none");
    utsname machine{};
    uname(&machine);
    job_.notes.insert({{"SLURM_SUBMIT_DIR", std::filesystem::current_path()},
                       {"SLURM_SUBMIT_HOST", machine.nodename},
                       {"SLURM_JOB_UID", cat(geteuid())},
                       {"SLURM_JOB_GID", cat(getegid())}});
    if (options_.has("open-mode")) job_.notes["SLURM_OPEN_MODE"] = appends(options_) ? "a" : "t";
    if (options_.has("overcommit")) job_.notes["SLURM_OVERCOMMIT"] = "1";
    for (const auto& [option, note] : {std::pair("distribution", "SLURM_DISTRIBUTION"),
                                       {"constraint", "features"},
                                       {"gres", "gres"},
                                       {"wckey", "wckey"},
                                       {"gpus", "SLURM_GPUS"},
                                       {"gpus-per-node", "SLURM_GPUS_PER_NODE"},
                                       {"gpus-per-task", "SLURM_GPUS_PER_TASK"}}) {
      if (options_.has(option)) job_.notes[note] = options_.text(option);
    }
    // Others can read notes, and the values that it sets may be secrets.
    Words names;
    for (const std::string& item : export_items(options_)) names.push_back(item.substr(0, item.find('=')));
    if (options_.has("export")) job_.notes["SLURM_EXPORT_ENV"] = join(names, ",");
  }

  void note_sizes() {
    for (const auto& [note, count] : {std::pair("SLURM_NTASKS", sizes_.tasks),
                                      {"SLURM_NTASKS_PER_NODE", sizes_.tasks_per_node},
                                      {"SLURM_CPUS_PER_TASK", sizes_.cpus_per_task},
                                      {"SLURM_CPUS_PER_GPU", sizes_.cpus_per_gpu},
                                      {"SLURM_NTASKS_PER_GPU", sizes_.tasks_per_gpu}}) {
      if (count) job_.notes[note] = cat(*count);
    }
    for (const auto& [note, bytes] : {std::pair("SLURM_MEM_PER_NODE", sizes_.memory),
                                      {"SLURM_MEM_PER_CPU", sizes_.memory_per_cpu},
                                      {"SLURM_MEM_PER_GPU", sizes_.memory_per_gpu}}) {
      if (bytes > 0) job_.notes[note] = cat(mebibytes(bytes.value()));
    }
    if (!job_.nodes.empty()) job_.notes["nodelist"] = fold_hosts(job_.nodes);
    if (!job_.excluded_nodes.empty()) job_.notes["exclude"] = fold_hosts(job_.excluded_nodes);
  }

  const Options& options_;
  const SiteFacts& site_;
  bool is_strict_;
  Sizes sizes_;
  Inventory::Queue queue_;
  Job job_;
  Words warnings_;
};

}  // namespace

Translation translate(const Options& options, const SiteFacts& site, Strictness strictness) {
  return Translator(options, site, strictness).translate();
}

const Inventory::Queue* find_partition(const Inventory& inventory, const std::string& name) {
  if (name.empty())
    return inventory.queues.size() == 1 ? inventory.queues.data()
                                        : find_by(inventory.queues, &Inventory::Queue::is_default, true);
  return find_by(inventory.queues, &Inventory::Queue::name, object_name(name));
}

Dependencies resolved_dependencies(const std::string& text, const SiteFacts& site) {
  auto given = dependencies(text);
  if (!given)
    throw Refusal(
        formatted("Job dependency problem: {} is not after, afterok, afternotok, afterany or aftercorr with ids and no "
                  "delay, nor singleton",
                  text));
  for (Job::After after : std::exchange(given->after, {})) {
    for (std::string& name : site.names_of(after.name)) {
      after.name = std::move(name);
      given->after.push_back(after);
    }
  }
  return *given;
}

bool appends(const Options& options) {
  const std::string mode = lowercase(options.text("open-mode"));
  if (!mode.empty() && !mode.starts_with('a') && !mode.starts_with('t'))
    throw Refusal("Invalid --open-mode specification: it is append or truncate", unreadable_status);
  return mode.starts_with('a');
}

std::map<std::string, std::string> exported(const Options& options, std::map<std::string, std::string> own) {
  if (options.text("export").empty()) return own;
  const Words items = export_items(options);
  const bool takes_all = std::ranges::any_of(items, [](const std::string& item) { return uppercase(item) == "ALL"; });
  std::erase_if(own, [&](const auto& each) {
    return !takes_all && !contains(items, each.first) && !each.first.starts_with("SLURM_");
  });
  for (const std::string& item : items) {
    const auto equals = item.find('=');
    if (equals == 0)
      throw Refusal(formatted("Invalid --export specification: {} has no name", item), unreadable_status);
    if (equals == std::string::npos) continue;
    const std::string value = item.substr(equals + 1);
    const bool is_quoted =
        value.size() > 1 && value.front() == value.back() && (value.front() == '"' || value.front() == '\'');
    own[item.substr(0, equals)] = is_quoted ? value.substr(1, value.size() - 2) : value;
  }
  return own;
}

void note_array(Job& job) {
  const std::set<int> indexes(job.array.begin(), job.array.end());
  if (indexes.empty()) return;
  const int step = indexes.size() > 2 ? *std::next(indexes.begin()) - *indexes.begin() : 1;
  const bool is_regular =
      std::ranges::adjacent_find(indexes, [&](int a, int b) { return b - a != step; }) == indexes.end();
  job.notes["SLURM_ARRAY_TASK_COUNT"] = cat(indexes.size());
  job.notes["SLURM_ARRAY_TASK_MIN"] = cat(*indexes.begin());
  job.notes["SLURM_ARRAY_TASK_MAX"] = cat(*indexes.rbegin());
  job.notes["SLURM_ARRAY_TASK_STEP"] = cat(is_regular ? step : 1);
}

}  // namespace berth::slurm
