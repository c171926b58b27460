#include <berth/error.h>

#include <cmath>

#include "tools/simulator/job_log.h"
#include "tools/slurm/syntax/layout.h"

namespace berth::simulator {
namespace {

constexpr const char* needed_columns =
    "sacct --allusers --allocations --parsable2 "
    "--format=JobID,User,Partition,Submit,Start,End,Timelimit,NNodes,NCPUS,AllocTRES";

/// One line, by the headings in lower case.
class SacctLine {
 public:
  SacctLine(const std::vector<std::string>& headings, const std::string& text, std::string where)
      : where_(std::move(where)) {
    auto cells = split(text, '|');
    // A name or a comment may hold the separator.
    const auto free_text =
        std::ranges::find_if(headings, [](const std::string& each) { return each == "jobname" || each == "comment"; });
    if (cells.size() > headings.size() && free_text != headings.end()) {
      const auto first = cells.begin() + (free_text - headings.begin());
      cells.erase(first, first + (std::ssize(cells) - std::ssize(headings)));
    }
    if (cells.size() != headings.size())
      refuse(formatted("it has {}, and the heading {}", counted(cells.size(), "field"), headings.size()));
    for (std::size_t i = 0; i < cells.size(); ++i) cells_[headings[i]] = cells[i];
    for (const std::string& item : split(text_of({"alloctres", "reqtres"}), ','))
      cells_["tres " + item.substr(0, item.find('='))] = item.substr(item.find('=') + 1);
  }

  /// Of the first of these that is not empty.
  [[nodiscard]] std::string text_of(std::initializer_list<std::string_view> names) const {
    for (const std::string_view name : names) {
      if (const std::string* cell = lookup(cells_, name); cell && !cell->empty()) return *cell;
    }
    return "";
  }

  /// 0 if there is none. sacct writes 2048 as 2K.
  [[nodiscard]] std::int64_t count_of(std::initializer_list<std::string_view> names) const {
    const std::string text = text_of(names);
    const double count = text.empty() ? 0 : amount_in(text, 1);
    if (count > 1e6) refuse(formatted("{} is above 1,000,000", text));
    return std::llround(count);
  }

  [[nodiscard]] double amount_in(const std::string& text, double plain_unit) const {
    double number = -1;
    const std::string_view unit(std::from_chars(text.data(), text.data() + text.size(), number).ptr,
                                text.data() + text.size());
    const auto power = unit.size() == 1 ? std::string_view("KMGTP").find(unit) : std::string_view::npos;
    if (std::isnan(number) || number < 0 || number >= 1e9 || (!unit.empty() && power == std::string_view::npos))
      refuse(formatted("{} is not an amount", text));
    return std::min(1e18, unit.empty() ? number * plain_unit : std::ldexp(number, 10 * static_cast<int>(power + 1)));
  }

  /// In seconds; nothing for one that has not come.
  [[nodiscard]] std::optional<double> time_of(std::string_view name) const {
    const std::string text = text_of({name});
    if (text.empty() || text == "Unknown" || text == "None") return std::nullopt;
    const auto time = parse_time(text + "Z");
    const auto seconds =
        time ? std::chrono::floor<Seconds>(*time).time_since_epoch().count() : parse_integer(text).value_or(-1);
    if (seconds < 0 || seconds > 4'000'000'000)
      refuse(formatted("{} is not a time, such as 2030-01-31T09:00:00", text));
    return static_cast<double>(seconds);
  }

  [[noreturn]] void refuse(const std::string& why) const {
    throw Error(Error::Code::Invalid, formatted("{}: {}", where_, why));
  }

 private:
  std::string where_;
  ByName<std::string> cells_;
};

std::optional<LoggedJob> job_on(const SacctLine& line) {
  const auto submitted = line.time_of("submit");
  const auto start = line.time_of("start");
  const auto end = line.time_of("end");
  const auto elapsed = line.text_of({"elapsed"}).empty() ? parse_integer(line.text_of({"elapsedraw"}))
                                                         : slurm::clock_seconds(line.text_of({"elapsed"}));
  const bool is_unfinished = (!line.text_of({"start"}).empty() && !start) || (!line.text_of({"end"}).empty() && !end) ||
                             contains(std::array{"PENDING", "RUNNING"}, line.text_of({"state"}));
  const std::string memory = line.text_of({"tres mem"});
  const LoggedJob job{
      .submit_time = submitted.value_or(0),
      .run_time = elapsed        ? static_cast<double>(*elapsed)
                  : start && end ? *end - *start
                                 : -1,
      .requested_time = static_cast<double>(slurm::time_limit(line.text_of({"timelimit", "timelimitraw"})).value_or(0)),
      .processors = line.count_of({"ncpus", "alloccpus", "tres cpu", "reqcpus"}),
      .user = valid_text(line.text_of({"user", "uid"})),
      .nodes = line.count_of({"nnodes", "allocnodes", "tres node"}),
      .gpus = line.count_of({"tres gres/gpu"}),
      .memory_bytes = memory.empty() ? 0 : std::llround(line.amount_in(memory, 1 << 20)),
      .partition = line.text_of({"partition"})};
  // One that was cancelled while it waited has no nodes.
  const bool has_run = submitted && !is_unfinished && job.run_time >= 0 && job.run_time < 2e9 && job.processors > 0 &&
                       line.text_of({"nodelist"}) != "None assigned" &&
                       (job.run_time > 0 || !line.text_of({"state"}).starts_with("CANCELLED"));
  return has_run ? std::optional(job) : std::nullopt;
}

void check_headings(const std::vector<std::string>& headings, const std::string& name) {
  const auto has_one_of = [&](std::initializer_list<const char*> names) {
    return std::ranges::any_of(names, [&](const char* each) { return contains(headings, each); });
  };
  const bool has_length = has_one_of({"elapsed", "elapsedraw"}) || (has_one_of({"start"}) && has_one_of({"end"}));
  if (!has_one_of({"submit"}) || !has_length || !has_one_of({"ncpus", "alloccpus", "reqcpus", "alloctres", "reqtres"}))
    throw Error(
        Error::Code::Invalid,
        formatted("{} lacks a job's submission, its length or its cores; make it with: {}", name, needed_columns));
}

JobLog parse_sacct(const File& file) {
  const auto lines = lines_in(file.text);
  const auto headings = split(lowercase(trim(lines.front())), '|');
  check_headings(headings, file.name);
  JobLog log;
  std::map<double, std::int64_t> changes;
  for (std::size_t i = 1; i < lines.size(); ++i) {
    if (trim(lines[i]).empty()) continue;
    const SacctLine line(headings, std::string(trim(lines[i])), formatted("{}:{}", file.name, i + 1));
    if (contains(line.text_of({"jobid", "jobidraw"}), '.')) continue;
    const auto job = job_on(line);
    log.skipped += job ? 0 : 1;
    if (!job) continue;
    log.jobs.push_back(*job);
    log.processors = std::max(log.processors, job->processors);
    const double start = line.time_of("start").value_or(job->submit_time);
    changes[start] += job->processors;
    changes[start + job->run_time] -= job->processors;
  }
  for (std::int64_t in_use = 0; const auto& [time, change] : changes)
    log.processors = std::max(log.processors, in_use += change);
  std::ranges::stable_sort(log.jobs, {}, &LoggedJob::submit_time);
  const double first = log.jobs.empty() ? 0 : log.jobs.front().submit_time;
  for (LoggedJob& job : log.jobs) job.submit_time -= first;
  log.start = Time(Seconds(std::llround(first)));
  return log;
}

}  // namespace

bool is_from_sacct(const File& file) {
  const std::string_view first = trim(std::string_view(file.text).substr(0, file.text.find_first_of("\r\n")));
  return contains(first, '|') && !contains(first, '#') && !contains(first, ';') && !contains(first, ' ');
}

Trace read_sacct(const File& file, std::vector<File> site, const Name& queue) {
  return trace_of(parse_sacct(file), file.name, std::move(site), queue);
}

}  // namespace berth::simulator
