#include "tools/simulator/simulator.h"

#include <list>

#include "base/descriptor.h"
#include "tools/simulator/made_up.h"

namespace berth::simulator {
namespace {

class ScratchFolder {
 public:
  explicit ScratchFolder(const std::filesystem::path& parent) : path_(parent / "berth-simulation-XXXXXX") {
    checked(mkdtemp(path_.data()) ? 0 : -1, "make a folder in " + parent.string());
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

void set_up(Client& site, const Trace& trace, const Policy& policy, const std::string& space) {
  site.apply({.files = trace.site, .space = space, .keep_status = true});
  for (const Applied::Change& change : site.apply({.files = policy.changes, .space = space}).changes) {
    if (change.kind != name_of(engine::Kind::Workload)) continue;
    throw Error(
        Error::Code::Invalid,
        formatted("the changes have the workload {}; a simulation takes its jobs from its source", change.name));
  }
  if (!policy.strategy) return;
  Json queues = Json::parse(site.get({"ClusterQueue"}));
  for (Json& queue : queues["items"]) {
    queue["spec"]["queueingStrategy"] = name_of(*policy.strategy);
    if (policy.strategy != engine::QueueingStrategy::Backfill) queue["spec"].erase("promiseScope");
  }
  site.apply({{{.name = "", .text = queues.dump()}}});
}

}  // namespace

Report simulate(Trace trace, const Plan& plan) {
  if (trace.arrivals.empty())
    throw Error(Error::Code::Invalid, formatted("{} has no job that ran to its end", trace.source));
  std::ranges::stable_sort(trace.arrivals, {}, &Arrival::at);
  Report report{.clock = plan.real_time ? "wall" : "virtual",
                .source = valid_text(trace.source),
                .site = valid_text(trace.site_name),
                .jobs = std::ssize(trace.arrivals),
                .skipped = trace.skipped};

  // All are set up first, so that a fault in the last one does not come to light after a long run.
  const ScratchFolder scratch(plan.scratch);
  std::list<std::string> paths;
  for (const Policy& policy : plan.policies) {
    const std::string path = plan.keep_as.empty() ? formatted("{}/{}.db", scratch.path(), paths.size()) : plan.keep_as;
    set_up(*Database::open(paths.emplace_back(path)), trace, policy, plan.space);
  }
  for (const Policy& policy : plan.policies) {
    api::SiteStore store(paths.front());
    const auto progress = [&](std::size_t finished) {
      plan.progress(policy, static_cast<double>(finished) / static_cast<double>(report.jobs));
    };
    const Replay played = replay(
        trace, *(plan.real_time ? site_in_real_time(store) : site_in_virtual_time(store, trace.start)), progress);
    report.outcomes.emplace_back(summarise(trace, played)).policy = valid_text(policy.name);
    paths.pop_front();
  }
  return report;
}

}  // namespace berth::simulator
