#include <csignal>

#include "base/signals.h"
#include "tools/slurm/commands.h"
#include "tools/slurm/job_filter.h"
#include "tools/slurm/job_view.h"

namespace berth::slurm {
namespace {

std::span<const OptionSpec> scancel_options() {
  using enum OptionSpec::Takes;
  static constexpr auto table = std::to_array<OptionSpec>({{"account", 'A', Value},
                                                           {"batch", 'b', Nothing},
                                                           {"clusters", 'M', Value},
                                                           {"ctld", 0, Nothing},
                                                           {"full", 'f', Nothing},
                                                           {"help", 0, Nothing},
                                                           {"hurry", 'H', Nothing},
                                                           {"jobname", 0, Value},
                                                           {"me", 0, Nothing},
                                                           {"name", 'n', Value},
                                                           {"nodelist", 'w', Value},
                                                           {"partition", 'p', Value},
                                                           {"qos", 'q', Value},
                                                           {"quiet", 'Q', Nothing},
                                                           {"signal", 's', Value},
                                                           {"state", 't', Value},
                                                           {"user", 'u', Value},
                                                           {"verbose", 'v', Nothing},
                                                           {"version", 'V', Nothing}});
  return table;
}

class Canceller {
 public:
  Canceller(Context& context, const Options& options)
      : context_(context), options_(options), signal_(parse_signal(options.text("signal"))) {
    if (options.has("signal") && !signal_) throw Refusal("Unknown job signal: " + options.text("signal"));
    query_ = {.users = user_names(options.list("user")),
              .titles = options.list(options.has("jobname") ? "jobname" : "name"),
              .active = true};
    if (options.has("me")) query_.users.push_back(own_user_name());
  }

  /// Returns whether all went well.
  bool act_on(const JobId& id) {
    try {
      act_on(context_.jobs_of(id, query_), id.step);
      return true;
    } catch (const Error& error) {
      context_.complain(formatted("Kill job error on job id {}: {}{}", id.number,
                                  error.code() == Error::Code::Forbidden ? "Access/permission denied: " : "",
                                  error.what()));
      return false;
    }
  }

  /// Unless it is an admin who asks, only the caller's own.
  void act_on_all() {
    const Access caller = context_.session().reader().whoami();
    if (query_.users.empty() && caller.role != Role::Admin) query_.users = {caller.user};
    act_on(context_.jobs(query_), "");
  }

 private:
  [[nodiscard]] Control request_for(const std::string& step) const {
    const bool is_for_script = options_.has("batch") || step == "batch";
    if (step.empty() && signal_.value_or(SIGKILL) == SIGKILL)
      return {.action = Control::Action::Cancel, .force = signal_.has_value()};
    if (!step.empty() && !is_for_script && !parse_integer(step))
      throw Refusal("Invalid job id: there is no step " + step);
    return {.action = Control::Action::Signal,
            .signal = cat(signal_.value_or(SIGKILL)),
            .target = options_.has("full") ? Control::Target::Both
                      : is_for_script      ? Control::Target::Command
                                           : Control::Target::Steps,
            .step_group = parse_integer(step)};
  }

  void act_on(std::vector<JobRecord> jobs, const std::string& step) {
    Control request = request_for(step);
    for (const JobView& job : views_of(std::move(jobs))) {
      if ((!options_.has("state") || contains(states_, job.state())) && filter_.takes(job))
        request.workloads.push_back(job.workload().name);
    }
    try {
      if (!request.workloads.empty()) context_.control(request);
    } catch (const Error& error) {
      // It has ended in the meantime.
      if (error.code() != Error::Code::Conflict || request.action != Control::Action::Cancel) throw;
    }
  }

  Context& context_;
  const Options& options_;
  std::optional<int> signal_;
  std::vector<JobState> states_ = parse_states(options_.list("state"));
  JobFilter filter_{options_};
  JobQuery query_;
};

}  // namespace

int scancel(Context& context, const Words& words) {
  const Options options = Options::parse(scancel_options(), words, Options::Operands::Anywhere);
  if (context.answers_about_itself(options, scancel_options())) return 0;
  std::vector<JobId> ids;
  for (const std::string& id : id_list(join(options.operands, ","))) ids.push_back(checked_id(id));
  const bool has_filter =
      options.has("me") ||
      std::ranges::any_of(std::array{"account", "jobname", "name", "nodelist", "partition", "qos", "state", "user"},
                          [&](const char* name) { return !options.list(name).empty(); });
  if (ids.empty() && (!has_filter || !options.operands.empty())) throw Refusal("No job identification provided");
  // An unset variable in a script must not widen the choice.
  for (const std::string& name : options.names()) {
    if (std::ranges::find(scancel_options(), name, &OptionSpec::name)->takes == OptionSpec::Takes::Value &&
        options.list(name).empty())
      throw Refusal(formatted("--{} is empty", name));
  }
  Canceller canceller(context, options);
  if (ids.empty()) canceller.act_on_all();
  return std::ranges::count_if(ids, [&](const JobId& id) { return !canceller.act_on(id); }) > 0 ? 1 : 0;
}

}  // namespace berth::slurm
