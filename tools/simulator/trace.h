#pragma once

// What a simulation replays, and the sources that it can come from.

#include <berth/client.h>

#include "manifests/manifest.h"

namespace berth::simulator {

/// What like jobs have in common.
struct JobKind {
  std::string class_name;  ///< What the report groups it under.
  std::string space = "default";
  std::string queue;
  int priority = 0;
  std::shared_ptr<const manifests::WrittenDefinition> definition;
};

struct Arrival {
  Duration at{};  ///< From the start.
  Duration run_time{};
  std::optional<Seconds> time_limit;
  std::size_t kind = 0;
  std::string user;  ///< Empty if the source does not say.
};

struct Trace {
  std::string source;  ///< Both in words, for the report.
  std::string site_name;
  std::vector<File> site;  ///< To be imported.
  Time start;              ///< Where the source has dates, so that Budgets and NodeReservations fall where they did.
  std::vector<JobKind> kinds;
  std::vector<Arrival> arrivals;
  std::int64_t skipped = 0;  ///< Jobs of the source that never ran, so that nobody knows for how long they would.
};

/// The objects of a database, without its workloads and without what its queues remember.
std::vector<File> site_of(Client& client);

/// One of Kueue's performance scenarios, which describes its own site.
Trace read_scenario(const File& file);

/// A log in the Standard Workload Format. Without a site, it gets one queue with as many cores as its machine had.
/// `queue` may be empty if the site has only one, or one named default.
Trace read_swf(const File& file, std::vector<File> site, const Name& queue);

/// Whether it begins as the output of `sacct --parsable2` does.
bool is_from_sacct(const File& file);
/// As read_swf(). Without a site, the queue has as many cores as were ever in use at once.
Trace read_sacct(const File& file, std::vector<File> site, const Name& queue);

/// The finished workloads of a database that were created in the period, on its site as it is now.
Trace read_history(const std::string& database, std::optional<Time> since, std::optional<Time> until);

}  // namespace berth::simulator
