#include "base/amount.h"
#include "base/lookup.h"
#include "base/text.h"
#include "tools/berth/script.h"
#include "tools/berth/usage_error.h"

namespace berth::tools {
namespace {

/// The flags of sbatch by their long names. Each is taken out as it is translated; what is left was ignored.
class SlurmFlags {
 public:
  explicit SlurmFlags(const std::vector<std::string>& words) {
    const std::map<char, std::string> long_names{{'J', "job-name"}, {'p', "partition"},     {'N', "nodes"},
                                                 {'n', "ntasks"},   {'c', "cpus-per-task"}, {'G', "gpus"},
                                                 {'t', "time"},     {'a', "array"},         {'d', "dependency"},
                                                 {'o', "output"},   {'e', "error"}};
    for (auto word = words.begin(); word != words.end(); ++word) {
      if (word->size() < 2 || !word->starts_with('-')) throw UsageError(formatted("#SBATCH: {} is not a flag", *word));
      const bool is_long = word->starts_with("--");
      const auto name_end = std::min(word->size(), is_long ? word->find('=') : 2);
      const std::string* known = is_long ? nullptr : lookup(long_names, (*word)[1]);
      std::string& value = values_[known ? "--" + *known : word->substr(0, name_end)];
      value = word->substr(std::min(word->size(), name_end + (is_long ? 1 : 0)));
      if (name_end == word->size() && word + 1 != words.end() && !word[1].starts_with('-')) value = *++word;
    }
  }

  /// Empty if it was not given.
  std::string take(const std::string& name) {
    const auto flag = values_.extract(name);
    return flag ? flag.mapped() : "";
  }

  /// Of a range its start, and of TYPE:COUNT the count. 0 if it was not given.
  std::int64_t take_count(const std::string& name) {
    const std::string given = take(name);
    return given.empty() ? 0 : count(name, split(split(given, ':').back(), '-').front());
  }

  static std::int64_t count(const std::string& name, const std::string& text) {
    const std::int64_t number = parse_integer(text).value_or(-1);
    if (number < 0 || number > 1'000'000) throw UsageError(formatted("#SBATCH {}: {} is not a count", name, text));
    return number;
  }

  /// Slurm's sizes are in MiB unless they end in K, M, G or T. 0 if it was not given.
  std::int64_t take_kib(const std::string& name) {
    std::string given = lowercase(take(name));
    if (given.ends_with('b')) given.pop_back();
    if (given.empty()) return 0;
    const auto unit = std::string_view("kmgt").find(given.back());
    if (unit != std::string_view::npos) given.pop_back();
    const std::int64_t number = parse_integer(given).value_or(-1);
    if (number < 0 || number > 1'000'000'000)
      throw UsageError(formatted("#SBATCH {}: {} is not a size, such as 500M or 16G", name, given));
    return number << (10 * (unit == std::string_view::npos ? 1 : unit));
  }

  [[nodiscard]] const ByName<std::string>& rest() const { return values_; }

 private:
  ByName<std::string> values_;
};

std::int64_t share_of(std::int64_t total, std::int64_t parts) { return (total + parts - 1) / parts; }

std::int64_t gres_gpus(const std::string& list, Script& script) {
  std::int64_t gpus = 0;
  for (const std::string& entry : list.empty() ? std::vector<std::string>() : split(list, ',')) {
    const auto parts = split(entry, ':');
    if (parts[0] != "gpu") script.warnings.push_back(formatted("#SBATCH --gres={} is ignored", entry));
    if (parts[0] == "gpu") gpus += parse_integer(parts.back()) ? SlurmFlags::count("--gres", parts.back()) : 1;
  }
  return gpus;
}

void translate_size(SlurmFlags& slurm, Script& script) {
  const std::int64_t nodes = std::max<std::int64_t>(1, slurm.take_count("--nodes"));
  const std::int64_t tasks =
      std::max({std::int64_t{1}, slurm.take_count("--ntasks-per-node"), share_of(slurm.take_count("--ntasks"), nodes)});
  const std::int64_t cores = tasks * std::max<std::int64_t>(1, slurm.take_count("--cpus-per-task"));
  const std::int64_t gpus =
      std::max({share_of(slurm.take_count("--gpus"), nodes), slurm.take_count("--gpus-per-node"),
                slurm.take_count("--gpus-per-task") * tasks, gres_gpus(slurm.take("--gres"), script)});
  const Amount kib = std::max(slurm.take_kib("--mem"), times(slurm.take_kib("--mem-per-cpu"), cores));
  script.flags.insert(script.flags.end(), {cat("--pods=", nodes), cat("--cpu=", cores), cat("--gpus=", gpus)});
  if (kib > 0) script.flags.push_back(formatted("--memory={}Ki", kib));
}

/// Running a job before its time does harm, so a dependency that berth lacks is an error and not a warning.
void translate_dependencies(const std::string& list, Script& script) {
  const ByName<std::string> flags{
      {"afterok", "--after"}, {"afterany", "--after-any"}, {"afternotok", "--after-failure"}};
  for (const std::string& entry : list.empty() ? std::vector<std::string>() : split(list, ',')) {
    const auto parts = split(entry, ':');
    const std::string* flag = lookup(flags, parts[0]);
    if (!flag || parts.size() < 2 || contains(entry, '?')) {
      throw UsageError(formatted(
          "#SBATCH --dependency: {} is not afterok, afterany or afternotok with the names of workloads", entry));
    }
    for (std::size_t i = 1; i < parts.size(); ++i) script.flags.push_back(formatted("{}={}", *flag, parts[i]));
  }
}

}  // namespace

void translate_sbatch(const std::vector<std::string>& words, Script& script) {
  if (words.empty()) return;
  SlurmFlags slurm(words);
  for (const auto& [theirs, ours] : {std::pair("--job-name", "--name-stem"),
                                     {"--partition", "--queue"},
                                     {"--time", "--time"},
                                     {"--array", "--array"},
                                     {"--output", "--output"},
                                     {"--error", "--error"}}) {
    const std::string value = slurm.take(theirs);
    const bool no_limit =
        std::string_view(ours) == "--time" && contains(std::array{"0", "unlimited", "infinite"}, lowercase(value));
    if (!value.empty() && !no_limit) script.flags.push_back(formatted("{}={}", ours, value));
  }
  translate_size(slurm, script);
  translate_dependencies(slurm.take("--dependency"), script);
  for (const auto& [name, value] : slurm.rest()) script.warnings.push_back(formatted("#SBATCH {} is ignored", name));
}

}  // namespace berth::tools
