#pragma once

// The values of Slurm's options. Each reader gives nothing for text that is not of its form.

#include <berth/requests.h>

#include <optional>

#include "base/time.h"
#include "tools/slurm/syntax/options.h"

namespace berth::slurm {

/// MIN, MIN:SEC, H:MIN:SEC, D-H, D-H:MIN and D-H:MIN:SEC.
std::optional<std::int64_t> clock_seconds(const std::string& text);

/// The same in seconds, rounded up to minutes; 0 for no limit.
std::optional<int> time_limit(const std::string& text);

/// In mebibytes unless it ends in K, M, G or T. The result is in bytes.
std::optional<std::int64_t> memory_size(const std::string& text);

/// As in 22:00, 2030-01-31T09:00, tomorrow or now+2hours, in local time. With `ahead`, a time of day is the next such.
std::optional<Time> moment(const std::string& text, Time now, bool ahead);

struct ArrayIndexes {
  std::vector<int> indexes;
  std::optional<int> limit;
};
/// As in 1-10, 1,4,9 or 0-100:5; %N at the end gives the limit.
std::optional<ArrayIndexes> array_indexes(std::string text);

/// As in 12, 12_3, 12_[1-4], 12.0 and 12.batch.
struct JobId {
  std::int64_t number = 0;
  std::vector<int> indexes;
  std::string step;
};
std::optional<JobId> job_id(const std::string& text);
/// Cuts at the commas that are not between brackets.
Words id_list(std::string_view text);

/// The names in `after` are the ids as they were written.
struct Dependencies {
  std::vector<Job::After> after;
  bool any_one = false;
  bool singleton = false;
};
std::optional<Dependencies> dependencies(const std::string& text);
std::string_view dependency_word(Job::After::On on);

/// As in gpu, gpu:2 and gpu:a100:2. With a name given, the text lacks it, as in 2 and a100:2.
struct Gres {
  std::string name;
  std::string type;
  std::int64_t count = 1;
};
std::optional<Gres> gres(const std::string& text, const std::string& name = "");

// These throw Refusal, and give nothing if the option is absent.
std::optional<std::int64_t> count_of(const Options& options, std::string_view name, std::int64_t least = 1);
std::optional<std::int64_t> memory_of(const Options& options, std::string_view name);
/// The least and the most of --nodes.
std::optional<std::pair<std::int64_t, std::int64_t>> node_range_of(const Options& options);
/// Of a list of hosts or, if it has a slash, of the file that holds one.
Words hosts_of(const Options& options, std::string_view name);

/// The name of a berth object for one of Slurm's, as gpu-short for GPU_short.
std::string object_name(std::string_view name);

}  // namespace berth::slurm
