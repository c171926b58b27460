#include <iostream>

#include "tools/slurm/accounting_fields.h"
#include "tools/slurm/commands.h"
#include "tools/slurm/job_filter.h"
#include "tools/slurm/table.h"

namespace berth::slurm {
namespace {

std::span<const OptionSpec> sacct_options() {
  using enum OptionSpec::Takes;
  static constexpr auto table = std::to_array<OptionSpec>({{"accounts", 'A', Value},
                                                           {"allclusters", 'L', Nothing},
                                                           {"allocations", 'X', Nothing},
                                                           {"allusers", 'a', Nothing},
                                                           {"array", 0, Nothing},
                                                           {"brief", 'b', Nothing},
                                                           {"clusters", 'M', Value},
                                                           {"delimiter", 0, Value},
                                                           {"duplicates", 'D', Nothing},
                                                           {"endtime", 'E', Value},
                                                           {"federation", 0, Nothing},
                                                           {"fields", 0, Value},
                                                           {"format", 'o', Value},
                                                           {"help", 'h', Nothing},
                                                           {"helpformat", 'e', Nothing},
                                                           {"jobs", 'j', Value},
                                                           {"local", 0, Nothing},
                                                           {"long", 'l', Nothing},
                                                           {"name", 0, Value},
                                                           {"noconvert", 0, Nothing},
                                                           {"nodelist", 'N', Value},
                                                           {"noheader", 'n', Nothing},
                                                           {"parsable", 'p', Nothing},
                                                           {"parsable2", 'P', Nothing},
                                                           {"partition", 'r', Value},
                                                           {"qos", 'q', Value},
                                                           {"starttime", 'S', Value},
                                                           {"state", 's', Value},
                                                           {"uid", 0, Value},
                                                           {"units", 0, Value},
                                                           {"user", 'u', Value},
                                                           {"verbose", 'v', Nothing},
                                                           {"version", 'V', Nothing}});
  return table;
}

std::string format_in(const Options& options) {
  std::string given = join(options.list("format"), ",") + "," + join(options.list("fields"), ",");
  if (options.has("brief")) return "JobID,State,ExitCode," + given;
  if (options.has("long"))
    return "JobID,JobIDRaw,JobName,Partition,MaxRSS,AveCPU,NTasks,AllocCPUS,Elapsed,State,ExitCode,ReqMem,ReqTRES,"
           "AllocTRES," +
           given;
  if (given != ",") return given;
  const std::string preferred = tools::variable("SACCT_FORMAT");
  return preferred.empty() ? "JobID,JobName,Partition,Account,AllocCPUS,State,ExitCode" : preferred;
}

class AccountingTable {
 public:
  explicit AccountingTable(const Options& options)
      : options_(options), columns_(accounting_format(format_in(options))) {
    for (Column& column : columns_) {
      const AccountingField& field = *fields_.emplace_back(&find_field(column.field));
      if (column.width == 0)
        column = {.width = static_cast<std::size_t>(std::abs(field.width)), .pads_left = field.width > 0};
    }
  }

  void print(const std::vector<AccountingRow>& rows) const {
    if (!options_.has("noheader"))
      print_line([&](std::size_t i) {
        return is_parsable() ? std::string(fields_[i]->name) : fitted(fields_[i]->name, columns_[i]);
      });
    if (!options_.has("noheader") && !is_parsable())
      print_line([&](std::size_t i) { return std::string(columns_[i].width, '-'); });
    for (const AccountingRow& row : rows)
      print_line([&](std::size_t i) { return cell(printable(fields_[i]->text(row)), columns_[i]); });
  }

 private:
  /// By its name, or else the first that begins so.
  static const AccountingField& find_field(const std::string& name) {
    const auto fields = accounting_fields();
    auto found = std::ranges::find(fields, name, [](const AccountingField& field) { return lowercase(field.name); });
    if (found == fields.end())
      found = std::ranges::find_if(
          fields, [&](const AccountingField& field) { return lowercase(field.name).starts_with(name); });
    if (found == fields.end())
      throw Refusal(formatted("Invalid field requested: \"{}\"; see: sacct --helpformat", name));
    return *found;
  }

  [[nodiscard]] bool is_parsable() const { return options_.has("parsable") || options_.has("parsable2"); }

  [[nodiscard]] std::string cell(const std::string& text, const Column& column) const {
    return is_parsable() ? text
                         : fitted(text.size() > column.width ? shortened(text, column.width - 1) + "+" : text, column);
  }

  void print_line(const std::function<std::string(std::size_t)>& text_of) const {
    const std::string separator = !is_parsable() ? " " : options_.has("delimiter") ? options_.text("delimiter") : "|";
    for (std::size_t i = 0; i < fields_.size(); ++i)
      std::cout << text_of(i) << (i + 1 == fields_.size() && options_.has("parsable2") ? "" : separator);
    std::cout << '\n';
  }

  const Options& options_;
  Columns columns_;
  std::vector<const AccountingField*> fields_;
};

std::string time_in(const Options& options, const char* name, const std::string& otherwise) {
  const std::string given = options.has(name) ? options.text(name) : otherwise;
  const auto time = moment(given, wall_time(), false);
  if (!given.empty() && !time) throw Refusal(formatted("Invalid time specification (--{}): {}", name, given));
  return time ? format_time(*time) : "";
}

std::vector<JobView> accounted_jobs(Context& context, const Options& options, const std::vector<JobId>& ids) {
  JobQuery query{.users = user_names(options.list(options.has("uid") ? "uid" : "user")),
                 .titles = options.list("name"),
                 .since = time_in(options, "starttime", ids.empty() ? "today" : ""),
                 .until = time_in(options, "endtime", ""),
                 .with_steps = true};
  if (query.users.empty() && ids.empty() && !options.has("allusers") && geteuid() != 0) query.users = {own_user_name()};
  for (const JobId& id : ids) query.ids.push_back(id.number);
  const auto states = parse_states(options.list("state"));
  const JobFilter filter(options);
  std::vector<JobView> jobs;
  for (JobView& job : views_of(context.jobs(query))) {
    for (const Run& earlier : options.has("duplicates") ? job.earlier_runs() : std::vector<Run>())
      jobs.push_back(job.at_end_of(earlier));
    jobs.push_back(std::move(job));
  }
  std::erase_if(jobs, [&](const JobView& job) {
    return (options.has("state") && !contains(states, accounted_state(job))) || !is_among(job.job(), ids) ||
           !filter.takes(job);
  });
  return names_tasks(ids) || options.has("array") ? jobs : folded(std::move(jobs));
}

}  // namespace

int sacct(Context& context, const Words& words) {
  const Options options = Options::parse(sacct_options(), words, Options::Operands::Anywhere);
  if (context.answers_about_itself(options, sacct_options())) return 0;
  if (options.has("helpformat")) {
    for (const AccountingField& field : accounting_fields()) std::cout << field.name << '\n';
    return 0;
  }
  if (!options.operands.empty()) throw Refusal("Unknown arguments: " + join(options.operands, " "));
  const std::string unit = uppercase(options.text("units"));
  if (unit.size() > 1 || unit.find_first_not_of("KMGTP") != std::string::npos)
    throw Refusal("Invalid unit type: it is one of K, M, G, T and P");
  const AccountingTable table(options);
  std::vector<JobId> ids;
  for (const std::string& id : id_list(join(options.list("jobs"), ","))) ids.push_back(checked_id(id));

  const std::vector<JobView> jobs = accounted_jobs(context, options, ids);
  std::vector<AccountingRow> rows;
  for (const JobView& job : jobs) {
    if (is_among(job.job(), "", ids)) rows.push_back({.job = &job, .unit = unit[0]});
    for (const StepView& step : options.has("allocations") ? std::vector<StepView>() : job.steps()) {
      if (is_among(job.job(), step.id, ids)) rows.push_back({.job = &job, .step = step, .unit = unit[0]});
    }
  }
  table.print(rows);
  return 0;
}

}  // namespace berth::slurm
