#include "storage/steps.h"
#include "api/operations/naming.h"
#include "api/operations/operations.h"
#include "api/operations/reach.h"
#include "storage/records.h"

namespace berth::api {

using namespace engine;

namespace {

std::vector<const Pod*> chosen_pods(const Workload& workload, const NewSteps& request) {
  const PodSet* named = find_by(workload.pod_sets(), &PodSet::name, request.pod_set);
  if (!named && !request.pod_set.empty())
    throw Error(Error::Code::NotFound,
                formatted("workload {} has no pod set {}", workload.name.text(), request.pod_set));
  const auto pod_set = static_cast<std::size_t>(named ? named - workload.pod_sets().data() : 0);
  std::vector<const Pod*> pods;
  for (const Pod& pod : workload.status.run.pods) {
    const bool is_meant =
        request.all_ranks ? !named || pod.pod_set == pod_set : pod.pod_set == pod_set && pod.rank == request.rank;
    if (is_meant && pod.live()) pods.push_back(&pod);
  }
  if (!pods.empty()) return pods;
  const int count = workload.status.admission->pod_sets[pod_set].count;
  if (request.rank < 0 || request.rank >= count)
    throw Error(Error::Code::NotFound,
                formatted("--rank: workload {} has the ranks 0 to {}", workload.name.text(), count - 1));
  throw Error(Error::Code::Conflict,
              formatted("that pod of workload {} has ended, or is being stopped", workload.name.text()));
}

}  // namespace

std::vector<StepRecord> add_steps(SiteStore& store, const Caller& caller, const NewSteps& request) {
  if (request.command.empty() || request.command.front().empty())
    throw Error(Error::Code::Invalid, "the step has no command");
  if (std::ranges::any_of(request.command, [](const std::string& word) { return valid_text(word) != word; }))
    throw Error(Error::Code::Invalid, "the command must be UTF-8 text");
  own_workloads(store, caller, request.workload);
  const Workload& workload = unfinished_workload(store, caller, request.workload);
  if (const std::string obstacle = why_out_of_reach(store, workload); !obstacle.empty())
    throw Error(Error::Code::Conflict, formatted("workload {} {}", workload.name.text(), obstacle));
  std::vector<StepRecord> records;
  for (const Pod* pod : chosen_pods(workload, request)) {
    const int number = storage::add_step(store.sql(),
                                         {.workload = workload.id,
                                          .pod = pod,
                                          .command = request.command,
                                          .terminal = request.terminal,
                                          .from_job = caller.job_uid},
                                         store.signature());
    records.push_back(storage::step_records(store.sql(), workload.uid, number).at(0));
  }
  return records;
}

std::vector<StepRecord> steps(SiteStore& store, const Caller& caller, const std::string& workload_uid) {
  const WorkloadRecord workload =
      storage::workload_record(store.sql(), workload_with_uid(store, caller, workload_uid)).record;
  caller.check_inspection(workload.name, workload.submitted_by);
  return storage::step_records(store.sql(), workload_uid);
}

}  // namespace berth::api
