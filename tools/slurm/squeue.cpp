#include "tools/slurm/commands.h"
#include "tools/slurm/job_filter.h"
#include "tools/slurm/queue_fields.h"

namespace berth::slurm {
namespace {

std::span<const OptionSpec> squeue_options() {
  using enum OptionSpec::Takes;
  static constexpr auto table = std::to_array<OptionSpec>({{"account", 'A', Value},
                                                           {"all", 'a', Nothing},
                                                           {"array", 'r', Nothing},
                                                           {"clusters", 'M', Value},
                                                           {"federation", 0, Nothing},
                                                           {"format", 'o', Value},
                                                           {"Format", 'O', Value},
                                                           {"help", 0, Nothing},
                                                           {"hide", 0, Nothing},
                                                           {"iterate", 'i', Value},
                                                           {"job", 0, Value},
                                                           {"jobs", 'j', OptionalValue},
                                                           {"local", 0, Nothing},
                                                           {"long", 'l', Nothing},
                                                           {"me", 0, Nothing},
                                                           {"name", 'n', Value},
                                                           {"noconvert", 0, Nothing},
                                                           {"nodelist", 'w', Value},
                                                           {"noheader", 'h', Nothing},
                                                           {"only-job-state", 0, Nothing},
                                                           {"partition", 'p', Value},
                                                           {"priority", 'P', Nothing},
                                                           {"qos", 'q', Value},
                                                           {"sort", 'S', Value},
                                                           {"start", 0, Nothing},
                                                           {"states", 't', Value},
                                                           {"steps", 's', OptionalValue},
                                                           {"user", 'u', Value},
                                                           {"users", 0, Value},
                                                           {"verbose", 'v', Nothing},
                                                           {"version", 'V', Nothing}});
  return table;
}

class QueueListing {
 public:
  QueueListing(Context& context, Options options) : context_(context), options_(std::move(options)) {
    // The value of -j and of -s may follow a blank, and is then an operand.
    const std::string ids = join(Words{join(options_.list("job"), ","), join(options_.list("jobs"), ","),
                                       options_.text("steps"), join(options_.operands, ",")},
                                 ",");
    for (const std::string& id : id_list(ids)) ids_.push_back(checked_id(id));
    states_ = parse_states(options_.has("states")  ? options_.list("states")
                           : options_.has("start") ? Words{"PD"}
                                                   : Words{"PD", "R", "CG"});
  }

  void print() {
    std::vector<JobView> jobs = chosen_jobs();
    if ((options_.has("long") || options_.has("iterate")) && !options_.has("noheader")) print_date();
    if (options_.has("steps")) return print_steps(jobs);
    if (!options_.has("array") && !names_tasks(ids_)) jobs = folded(std::move(jobs));
    const Table table(job_fields(), chosen_columns(options_, "SQUEUE", usual_format()));
    table.sort(jobs, options_.has("sort") ? options_.text("sort") : options_.has("start") ? "S" : "P,t,-p");
    table.print(jobs, !options_.has("noheader"));
  }

 private:
  [[nodiscard]] std::string_view usual_format() const {
    if (options_.has("only-job-state")) return "%.18i %.2t";
    if (options_.has("start")) return "%.18i %.9P %.8j %.8u %.2t %.19S %.6D %20Y %R";
    return options_.has("long") ? "%.18i %.9P %.8j %.8u %.8T %.10M %.9l %.6D %R"
                                : "%.18i %.9P %.8j %.8u %.2t %.10M %.6D %R";
  }

  std::vector<JobView> chosen_jobs() {
    JobQuery query{.users = user_names(options_.list(options_.has("users") ? "users" : "user")),
                   .titles = options_.list("name"),
                   .with_steps = options_.has("steps")};
    if (options_.has("me")) query.users.push_back(own_user_name());
    for (const JobId& id : ids_) query.ids.push_back(id.number);
    query.active =
        ids_.empty() && std::ranges::all_of(states_, [](JobState state) { return state < JobState::Completed; });
    if (ids_.empty()) query.since = format_time(wall_time() - least_job_age);
    std::vector<JobView> jobs = views_of(context_.jobs(query));
    if (ids_.size() == 1 && jobs.empty() && context_.jobs({.ids = query.ids}).empty())
      throw Refusal("slurm_load_jobs error: Invalid job id specified");
    const JobFilter filter(options_);
    std::erase_if(jobs, [&](const JobView& job) {
      return !contains(states_, job.state()) || !is_among(job.job(), ids_) || !filter.takes(job);
    });
    return jobs;
  }

  void print_steps(const std::vector<JobView>& jobs) const {
    std::vector<StepRow> rows;
    for (const JobView& job : jobs) {
      for (StepView& step : job.steps()) {
        if (!step.end && is_among(job.job(), step.id, ids_)) rows.push_back({.job = &job, .step = std::move(step)});
      }
    }
    const Table table(step_fields(), chosen_columns(options_, "SQUEUE_STEP", "%.15i %.8j %.9P %.8u %.9M %N"));
    if (options_.has("sort")) table.sort(rows, options_.text("sort"));
    table.print(rows, !options_.has("noheader"));
  }

  Context& context_;
  Options options_;
  std::vector<JobId> ids_;
  std::vector<JobState> states_;
};

}  // namespace

int squeue(Context& context, const Words& words) {
  const Options options = Options::parse(squeue_options(), words, Options::Operands::Anywhere);
  if (context.answers_about_itself(options, squeue_options())) return 0;
  QueueListing listing(context, options);
  repeat_as_asked(options, [&] { listing.print(); });
  return 0;
}

}  // namespace berth::slurm
