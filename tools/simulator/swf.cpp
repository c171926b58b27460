#include <berth/error.h>

#include <cmath>
#include <iterator>
#include <sstream>

#include "tools/simulator/job_log.h"

namespace berth::simulator {
namespace {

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
          .processors = std::llround(processors),
          .user = fields[11] >= 0 ? "user" + fixed(fields[11], 0) : ""};
}

JobLog parse_swf(const File& file) {
  if (contains(file.text, '\0'))
    throw Error(Error::Code::Invalid,
                file.name + " is not plain text; unpack it, or if it is UTF-16, save it as UTF-8");
  JobLog log;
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
  log.start = Time(Seconds(std::clamp<std::int64_t>(header["UnixStartTime"], 0, 4'000'000'000)));
  return log;
}

}  // namespace

Trace read_swf(const File& file, std::vector<File> site, const Name& queue) {
  return trace_of(parse_swf(file), file.name, std::move(site), queue);
}

}  // namespace berth::simulator
