#include <berth/error.h>

#include <cmath>
#include <iterator>
#include <sstream>

#include "tools/simulator/made_up.h"
#include "tools/simulator/trace.h"

namespace berth::simulator {
namespace {

struct LoggedJob {
  double submit_time = 0;
  double run_time = 0;
  double requested_time = 0;
  std::int64_t processors = 0;
};

struct SwfLog {
  std::vector<LoggedJob> jobs;
  std::int64_t skipped = 0;
  std::int64_t processors = 0;  ///< Of the machine.
};

LoggedJob parse_job(const std::string& line, const std::string& where) {
  constexpr double largest_time = 2e9;
  constexpr double most_processors = 1e6;
  std::istringstream words(line.substr(0, line.find(';')));
  const std::vector<double> fields(std::istream_iterator<double>(words), {});
  if (fields.size() != 18 || !words.eof()) {
    throw Error(Error::Code::Invalid, where + ": expected a job in the Standard Workload Format, which is 18 numbers");
  }
  const double processors = fields[7] > 0 ? fields[7] : std::max(fields[4], 0.0);
  if (std::max({fields[1], fields[3], fields[8]}) > largest_time || processors > most_processors) {
    throw Error(Error::Code::Invalid, where + ": a time is above 2,000,000,000 s, or the processors above 1,000,000");
  }
  return {.submit_time = fields[1],
          .run_time = fields[3],
          .requested_time = fields[8],
          .processors = std::llround(processors)};
}

SwfLog parse_swf(const File& file) {
  if (contains(file.text, '\0'))
    throw Error(Error::Code::Invalid,
                file.name + " is not plain text; unpack it, or if it is UTF-16, save it as UTF-8");
  SwfLog log;
  ByName<std::int64_t> header;
  int number = 0;
  for (const std::string& text : split(without_byte_order_mark(file.text), '\n')) {
    const std::string line(trim(text));
    ++number;
    if (line.starts_with(';')) {
      const auto parts = split(line.substr(1), ':');
      header[std::string(trim(parts.front()))] = parse_integer(trim(parts.back())).value_or(0);
    } else if (!line.empty()) {
      const LoggedJob job = parse_job(line, formatted("{}:{}", file.name, number));
      const bool ran = job.submit_time >= 0 && job.run_time >= 0 && job.processors > 0;
      if (ran) log.jobs.push_back(job);
      log.skipped += ran ? 0 : 1;
      log.processors = std::max(log.processors, job.processors);
    }
  }
  const std::int64_t stated = header["MaxProcs"] > 0 ? header["MaxProcs"] : header["MaxNodes"];
  log.processors = std::max(log.processors, stated);
  return log;
}

/// Classes of 1, 2-4, 5-16 cores, and so on.
std::string size_class(std::int64_t processors) {
  std::int64_t most = 1;
  while (most < processors) most *= 4;
  return most == 1 ? "1 store" : formatted("{}-{} cores", most / 4 + 1, most);
}

std::vector<File> site_of_size(std::int64_t cores) {
  Json items = Json::array({object(engine::Kind::ResourceFlavor, "default")});
  add_queue(items, "default", "default", {{"nominalQuota", cores}}, {});
  return {list_file(std::move(items))};
}

Name choose_queue(const manifests::Manifests& site, Name wanted) {
  std::vector<std::string> names;
  for (const manifests::Manifest& each : site.items) {
    if (each.key.kind == engine::Kind::LocalQueue && each.key.name.space == wanted.space)
      names.push_back(each.key.name.name);
  }
  if (wanted.name.empty()) wanted.name = names.size() == 1 ? names.front() : "default";
  if (contains(names, wanted.name)) return wanted;
  throw Error(Error::Code::NotFound, formatted("--queue: namespace {} has no LocalQueue {}{}{}", wanted.space,
                                               wanted.name, names.empty() ? "" : "; it has ", join(names, ", ")));
}

}  // namespace

Trace read_swf(const File& file, std::vector<File> site, const Name& queue) {
  using Fractional = std::chrono::duration<double>;
  SwfLog log = parse_swf(file);
  Trace trace{.source = formatted("the log {}", file.name), .site = std::move(site), .skipped = log.skipped};
  if (trace.site.empty()) {
    trace.site = site_of_size(log.processors);
    trace.site_name = formatted("one queue of {}", counted(log.processors, "core"));
  }
  const auto objects = manifests::read_manifests(trace.site, manifests::Purpose::Delete, queue.space);
  const Name target = choose_queue(objects, queue);
  const bool has_nodes =
      std::ranges::any_of(objects.items, [](const auto& each) { return each.key.kind == engine::Kind::Node; });

  std::map<std::int64_t, std::size_t> kinds;
  for (const LoggedJob& job : log.jobs) kinds.emplace(job.processors, 0);
  for (auto& [size, kind] : kinds) {
    kind = trace.kinds.size();
    // Without nodes only the sum counts, and one large pod is quicker to simulate.
    trace.kinds.push_back({.class_name = size_class(size),
                           .space = target.space,
                           .queue = target.name,
                           .priority = 0,
                           .definition = has_nodes ? gang_of(size, "1") : gang_of(1, cat(size))});
  }
  for (const auto& [submit_time, run_time, requested_time, processors] : log.jobs) {
    const Fractional limit(std::max(1.0, requested_time > 0 ? requested_time : run_time));
    trace.arrivals.push_back({.at = std::chrono::round<Duration>(Fractional(submit_time)),
                              .run_time = std::chrono::round<Duration>(Fractional(run_time)),
                              .time_limit = std::chrono::ceil<Seconds>(limit),
                              .kind = kinds[processors]});
  }
  return trace;
}

}  // namespace berth::simulator
