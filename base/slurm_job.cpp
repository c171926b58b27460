#include "base/slurm_job.h"

#include <algorithm>

#include "base/host_list.h"
#include "base/lookup.h"
#include "base/text.h"

namespace berth {

std::optional<std::int64_t> SlurmJob::noted(const std::string& name) const {
  const std::string* text = lookup(notes, name);
  const auto number = text ? parse_integer(*text) : std::nullopt;
  // Anybody can write a note.
  return number > 0 && number <= 1'000'000'000 ? number : std::nullopt;
}

std::optional<std::int64_t> SlurmJob::asked_tasks() const {
  if (const auto tasks = noted("SLURM_NTASKS")) return tasks;
  const auto per_node = noted("SLURM_NTASKS_PER_NODE");
  return per_node ? std::optional(*per_node * std::ssize(nodes)) : std::nullopt;
}

std::vector<std::int64_t> SlurmJob::tasks_by_node() const {
  const std::int64_t room = std::max<std::int64_t>(1, cpus_per_node / noted("SLURM_CPUS_PER_TASK").value_or(1));
  return even_shares(asked_tasks().value_or(std::min<std::int64_t>(room, 1'000'000) * std::ssize(nodes)), nodes.size());
}

SlurmJob::Texts SlurmJob::variables() const {
  Texts all;
  for (const auto& note : notes) {
    if (note.first.starts_with("SLURM_")) all.insert(note);
  }
  std::vector<std::string> names;
  std::ranges::transform(nodes, std::back_inserter(names), slurm_node_name);
  all["SLURM_JOB_ID"] = all["SLURM_JOBID"] = cat(id);
  all["SLURM_JOB_NAME"] = title;
  all["SLURM_JOB_USER"] = user;
  all["SLURM_JOB_PARTITION"] = queue;
  all["SLURM_CLUSTER_NAME"] = slurm_cluster_name;
  all["SLURM_JOB_NODELIST"] = all["SLURM_NODELIST"] = fold_hosts(names);
  all["SLURM_JOB_NUM_NODES"] = all["SLURM_NNODES"] = cat(nodes.size());
  all["SLURM_JOB_CPUS_PER_NODE"] = fold_counts(std::vector(nodes.size(), cpus_per_node));
  all["SLURM_TASKS_PER_NODE"] = fold_counts(tasks_by_node());
  if (const auto tasks = asked_tasks()) all["SLURM_NTASKS"] = all["SLURM_NPROCS"] = cat(*tasks);
  if (!account.empty()) all["SLURM_JOB_ACCOUNT"] = account;
  if (!reservation.empty()) all["SLURM_JOB_RESERVATION"] = reservation;
  all["SLURM_JOB_QOS"] = priority_class.empty() ? "normal" : priority_class;
  if (earlier_runs > 0) all["SLURM_RESTART_COUNT"] = cat(earlier_runs);
  if (array_index) {
    all["SLURM_ARRAY_JOB_ID"] = cat(array_id);
    all["SLURM_ARRAY_TASK_ID"] = cat(*array_index);
  }
  return all;
}

std::string SlurmJob::file_name(std::string_view pattern, const Writer& writer) const {
  constexpr const char* no_index = "4294967294";
  // A backslash anywhere turns all replacing off.
  if (contains(pattern, '\\')) return join(split(pattern, '\\'), "");
  return fill_pattern(pattern,
                      {{'j', cat(id)},
                       {'J', writer.step == "batch" ? cat(id) : cat(id, '.', writer.step)},
                       {'A', cat(array_id)},
                       {'a', array_index ? cat(*array_index) : no_index},
                       {'b', cat(array_index.value_or(0) % 10)},
                       {'x', title},
                       {'u', user},
                       {'s', writer.step},
                       {'N', slurm_node_name(writer.node)},
                       {'n', cat(writer.node_number)},
                       {'t', cat(writer.task)},
                       {'%', "%"}},
                      false);
}

std::vector<std::int64_t> even_shares(std::int64_t total, std::size_t parts) {
  std::vector<std::int64_t> shares;
  const auto count = static_cast<std::int64_t>(parts);
  for (std::int64_t i = 0; i < count; ++i) shares.push_back(total / count + (i < total % count ? 1 : 0));
  return shares;
}

std::string fold_counts(const std::vector<std::int64_t>& counts) {
  std::vector<std::string> runs;
  for (auto first = counts.begin(); first != counts.end();) {
    const auto end = std::find_if(first, counts.end(), [&](std::int64_t count) { return count != *first; });
    runs.push_back(end - first == 1 ? cat(*first) : formatted("{}(x{})", *first, end - first));
    first = end;
  }
  return join(runs, ",");
}

std::string fill_pattern(std::string_view pattern, const std::map<char, std::string>& values, bool pads_words) {
  constexpr std::int64_t widest = 10;
  std::string text;
  while (!pattern.empty()) {
    const std::size_t letter = pattern[0] == '%' ? pattern.find_first_not_of("0123456789", 1) : std::string_view::npos;
    const std::string* value = letter == std::string_view::npos ? nullptr : lookup(values, pattern[letter]);
    const std::int64_t width = value ? std::min(widest, parse_integer(pattern.substr(1, letter - 1)).value_or(0)) : 0;
    if (value && width > std::ssize(*value) && (pads_words || parse_integer(*value)))
      text.append(static_cast<std::size_t>(width) - value->size(), '0');
    text += value ? std::string_view(*value) : pattern.substr(0, 1);
    pattern.remove_prefix(value ? letter + 1 : 1);
  }
  return text;
}

}  // namespace berth
