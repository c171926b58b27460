#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/descriptor.h"
#include "tools/berth/files.h"
#include "tools/berth/moment.h"
#include "tools/berth/output.h"
#include "tools/simulator/simulator.h"

namespace berth::tools {
namespace {

namespace fs = std::filesystem;

/// On a terminal, once the run has lasted a second.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { std::cerr << (shown_ ? "\r\033[K" : ""); }

  void show(const std::string& label, double part) {
    constexpr std::size_t width = 30;
    const auto now = std::chrono::steady_clock::now();
    if (now < next_ || isatty(STDERR_FILENO) == 0) return;
    next_ = now + std::chrono::milliseconds(100);
    shown_ = true;
    const auto full = static_cast<std::size_t>(part * width);
    std::cerr << formatted("\r[{}{}] {}% {}\033[K", std::string(full, '#'), std::string(width - full, '.'),
                           static_cast<int>(part * 100), printable(label));
  }

 private:
  std::chrono::steady_clock::time_point next_ = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  bool shown_ = false;
};

class SimulateCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.add("source", source_,
              "A scenario of Kueue's, an SWF log, what sacct --parsable2 printed, or a berth database (default: this "
              "database's history)");
    flags.add("-f,--filename", paths_, "Manifests that change the site first; may be repeated");
    flags.add("--policy", policies_, "as-is, StrictFIFO, BestEffortFIFO, Backfill, or manifests; repeat it to compare");
    flags.add("--queue", queue_, "The LocalQueue for the jobs of a log");
    flags.add("--since", since_, formatted("Of a history, only jobs from then on: {}", moment_help));
    flags.add("--until", until_, "Likewise, only those before then");
    flags.add("--real-time", real_time_,
              "Use the wall clock, and commit each step to a file; --db can name a new one to keep");
    flags.choice("-o,--output", format_, {"json", "yaml", "html"}, "The format (default: tables)");
  }

  int run(Session& session) override {
    simulator::Plan plan = make_plan(session);
    simulator::Trace trace = read_trace(session);
    if (!paths_.empty()) trace.site_name += formatted(", changed by {}", join(paths_, " and "));
    std::optional<ProgressBar> bar(std::in_place);
    plan.progress = [&](const simulator::Policy& policy, double part) { bar->show(policy.name, part); };
    const simulator::Report report = simulator::simulate(std::move(trace), plan);
    bar.reset();
    print(report);
    return 0;
  }

 private:
  simulator::Plan make_plan(Session& session) {
    simulator::Plan plan{.space = session.space(), .real_time = real_time_, .scratch = fs::temp_directory_path()};
    const std::vector<File> changes = read_files(paths_);
    if (policies_.empty()) policies_.emplace_back("as-is");
    for (const std::string& name : policies_) {
      auto& policy = plan.policies.emplace_back(
          simulator::Policy{.name = name, .changes = changes, .strategy = from_name<engine::QueueingStrategy>(name)});
      if (policy.strategy || name == "as-is") continue;
      if (!fs::exists(name))
        throw UsageError(formatted("--policy: {} is no file, nor as-is, {}", name,
                                   join(names_of(engine::QueueingStrategy{}), ", ")));
      std::ranges::move(read_files({name}), std::back_inserter(policy.changes));
    }
    // The temporary folder may be in memory, where a commit costs nothing.
    const std::string& database = session.database_path();
    if (real_time_ && !database.empty()) plan.scratch = fs::absolute(database).parent_path();
    if (real_time_ && session.was_named() && !fs::exists(database) && policies_.size() == 1) plan.keep_as = database;
    return plan;
  }

  simulator::Trace read_trace(Session& session) const {
    const bool is_history = source_.empty() || (fs::is_regular_file(source_) && is_database(source_));
    if (is_history) return read_history(session);
    if (!since_.empty() || !until_.empty()) throw UsageError("--since and --until are for a database's history");
    if (fs::is_directory(source_)) throw UsageError(source_ + " is a folder; manifests go after -f");
    const File file = read_files({source_}).front();
    const bool is_slurms = simulator::is_from_sacct(file);
    if (!is_slurms && !source_.ends_with(".swf") &&
        trim(without_byte_order_mark(file.text)).find_first_of(";0123456789") != 0) {
      return simulator::read_scenario(file);
    }
    const std::string& database = session.database_path();
    const bool has_site =
        session.was_named() && (database.empty() || fs::exists(database)) && !session.reader().top().queues.empty();
    const auto read_log = is_slurms ? simulator::read_sacct : simulator::read_swf;
    auto trace = read_log(file, has_site ? simulator::site_of(session.reader()) : std::vector<File>(),
                          {.name = queue_, .space = session.space()});
    if (has_site) trace.site_name = formatted("that of {}{}", database, session.globals().server);
    return trace;
  }

  static bool is_database(const std::string& path) {
    std::string header;
    std::getline(std::ifstream(path), header, '\0');
    return header == "SQLite format 3";
  }

  [[nodiscard]] simulator::Trace read_history(Session& session) const {
    const std::string& database = source_.empty() ? session.needed_file() : source_;
    if (!fs::exists(database)) throw Error(Error::Code::NotFound, database + " does not exist, so it has no history");
    return simulator::read_history(database, moment("--since", since_, session), moment("--until", until_, session));
  }

  void print(const simulator::Report& report) const {
    if (format_ == "html") {
      std::cout << simulator::report_page(report);
    } else if (!format_.empty()) {
      print_document(simulator::report_document(report), format_);
    } else {
      for (const std::string& line : simulator::report_preamble(report)) std::cout << printable(line) << '\n';
      for (const auto& [title, rows] : simulator::report_tables(report)) {
        std::cout << '\n' << title << '\n';
        print_table(rows, "  ");
      }
    }
  }

  std::string source_;
  std::vector<std::string> paths_;
  std::vector<std::string> policies_;
  std::string queue_;
  std::string since_;
  std::string until_;
  bool real_time_ = false;
  std::string format_;
};

}  // namespace

CommandPtr make_simulate() { return std::make_unique<SimulateCommand>(); }

}  // namespace berth::tools
