#include "tools/berth/sbatch_lines.h"

#include "tools/berth/flag_values.h"
#include "tools/berth/job_site.h"
#include "tools/berth/output.h"
#include "tools/slurm/syntax/translation.h"

namespace berth::tools {
namespace {

slurm::SiteFacts facts_of(Session& session, std::map<bool, Inventory>& known) {
  const auto inventory = [&](bool with_nodes) -> const Inventory& {
    if (!known.contains(with_nodes))
      session.call([&](Client& client) {
        known[with_nodes] = client.inventory({.space = session.space(), .with_nodes = with_nodes});
      });
    return known[with_nodes];
  };
  // A name is taken before an id.
  const auto names_of = [&](const std::string& given) {
    const auto id = parse_integer(given);
    const auto jobs = id && session.reader().jobs({.space = session.space(), .titles = {given}}).empty()
                          ? session.reader().jobs({.space = session.space(), .ids = {*id}})
                          : std::vector<JobRecord>();
    return slurm::Words{jobs.empty()      ? given
                        : jobs.size() > 1 ? jobs.front().workload.array
                                          : jobs.front().workload.name.name};
  };
  return {.inventory = inventory, .names_of = names_of, .now = parse_time(session.globals().now).value_or(wall_time())};
}

void add_files_and_variables(const slurm::Options& options, Job& job) {
  job.directory = options.text("chdir");
  job.input_file = options.text("input");
  job.output_file = options.text("output");
  job.error_file = options.text("error");
  job.truncates_output = !slurm::appends(options);
  job.slurm = Job::Slurm::Variables;
  if (options.has("export")) job.sealed_environment = slurm::exported(options, whole_environment());
}

}  // namespace

Job job_from_sbatch_lines(const Script& script, Session& session) {
  slurm::Options options = script.slurms.value();
  // It is exact to the second, and may be written in berth's own way.
  const std::string time = slurm::time_limit(options.text("time")) == 0 ? "" : options.text("time");
  options.erase("time");
  std::map<bool, Inventory> known;
  try {
    auto [job, warnings] = slurm::translate(options, facts_of(session, known), slurm::Strictness::AsSubmit);
    if (!time.empty()) job.time_limit_seconds = whole_seconds("#SBATCH --time", time, slurm::clock_seconds(time), 1);
    for (Job::After& after : job.after)
      after.on = after.on == Job::After::On::NoSuccess ? Job::After::On::Failure : after.on;
    add_files_and_variables(options, job);
    for (const char* name : {"parsable", "test-only", "wait", "wrap"}) {
      if (options.has(name)) warnings.push_back(formatted("--{} is ignored", name));
    }
    for (std::string& warning : warnings) warning.insert(0, "#SBATCH ");
    print_warnings(warnings);
    return job;
  } catch (const slurm::Refusal& refusal) {
    throw UsageError(formatted("#SBATCH: {}", refusal.what()));
  }
}

void warn_of_differences(const Script& script, const Job& job) {
  const bool calls_srun = std::ranges::any_of(split(script.text, '\n'), [](const std::string& line) {
    return contains(split(trim(line.substr(0, line.find('#'))), ' '), "srun");
  });
  if (job.pods > 1 && !job.once)
    print_warnings({formatted(
        "this script runs on each of its {} pods; to have it run once, as Slurm does: berth slurm sbatch", job.pods)});
  else if (calls_srun)
    print_warnings(
        {"this script calls srun; to have it run as Slurm does, with your whole environment: berth slurm sbatch"});
}

}  // namespace berth::tools
