#include "storage/steps.h"
#include "api/operations/naming.h"
#include "api/operations/operations.h"
#include "api/operations/reach.h"
#include "engine/model/requests.h"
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

/// What the steps that do not overlap have left of one pod.
struct Vacancy {
  std::int64_t cpus = 0;
  std::vector<int> gpus;
};

Vacancy vacancy_in(const Amounts& request, const PodId& pod, const std::vector<StepRecord>& open) {
  Vacancy left;
  for (const auto& [resource, amount] : request) {
    if (resource == cpu_resource) left.cpus = (amount + 999) / 1000;
    for (Amount i = 0; is_device(resource) && i < std::min<Amount>(amount, 1024); ++i)
      left.gpus.push_back(static_cast<int>(left.gpus.size()));
  }
  left.cpus = std::max<std::int64_t>(1, left.cpus);
  for (const StepRecord& step : open) {
    if (step.pod != pod || step.overlaps) continue;
    left.cpus -= step.cpus;
    std::erase_if(left.gpus, [&](int place) { return contains(step.gpus, place); });
  }
  return left;
}

/// None if other steps hold what one of them needs.
std::vector<storage::NewStep> place_shares(SiteStore& store, const Workload& workload, const NewSteps& request) {
  const auto open = request.overlaps ? std::vector<StepRecord>() : storage::open_steps(store.sql(), workload.uid);
  std::vector<storage::NewStep> steps;
  std::optional<Amounts> whole;
  std::set<int> ranks;
  for (const NewSteps::Share& share : request.shares) {
    const Pod* pod = chosen_pods(workload, {.pod_set = request.pod_set, .rank = share.rank}).front();
    if (!whole) whole = to_amounts(request_on_site(*workload.spec.definition, pod->pod_set, store.state().objects()));
    const auto fits = [&](const Vacancy& room) {
      return share.cpus <= room.cpus && share.gpus <= std::ssize(room.gpus);
    };
    if (!ranks.insert(share.rank).second || std::min({share.tasks, share.cpus, share.gpus}) < 0 ||
        !fits(vacancy_in(*whole, {}, {})))
      throw Error(Error::Code::Invalid,
                  formatted("the share of rank {} is repeated, negative, or more than its pod has", share.rank));
    Vacancy left = vacancy_in(*whole, pod_id(workload, *pod), open);
    if (!fits(left)) return {};
    left.gpus.resize(static_cast<std::size_t>(share.gpus));
    steps.push_back({.pod = pod, .share = share, .overlaps = request.overlaps, .gpus = left.gpus});
  }
  return steps;
}

std::vector<storage::NewStep> place_steps(SiteStore& store, const Workload& workload, const NewSteps& request) {
  if (!request.shares.empty()) return place_shares(store, workload, request);
  std::vector<storage::NewStep> steps;
  for (const Pod* pod : chosen_pods(workload, request)) steps.push_back({.pod = pod});
  return steps;
}

}  // namespace

std::vector<StepRecord> add_steps(SiteStore& store, const Caller& caller, const NewSteps& request) {
  if (request.command.empty() || request.command.front().empty())
    throw Error(Error::Code::Invalid, "the step has no command");
  if (const std::string all = cat(request.name, " ", join(request.command, " ")); valid_text(all) != all)
    throw Error(Error::Code::Invalid, "the command must be UTF-8 text");
  own_workloads(store, caller, request.workload);
  const Workload& workload = unfinished_workload(store, caller, request.workload);
  if (const std::string obstacle = why_out_of_reach(store, workload); !obstacle.empty())
    throw Error(Error::Code::Conflict, formatted("workload {} {}", workload.name.text(), obstacle));
  std::vector<StepRecord> records;
  const int group = storage::next_step_group(store.sql(), workload.id, workload.status.admission->attempt);
  for (storage::NewStep& step : place_steps(store, workload, request)) {
    step.workload = workload.id;
    step.command = request.command;
    step.terminal = request.terminal && (request.shares.empty() || records.empty());
    step.from_job = caller.job_uid;
    step.group = group;
    step.name =
        request.name.empty() ? std::filesystem::path(request.command.front()).filename().string() : request.name;
    const int number = storage::add_step(store.sql(), step, store.signature());
    records.push_back(storage::step_records(store.sql(), workload.uid, number).at(0));
  }
  return records;
}

std::vector<StepRecord> steps(SiteStore& store, const Caller& caller, const StepQuery& query) {
  const std::string& workload_uid = query.workload_uid;
  const WorkloadRecord workload =
      storage::workload_record(store.sql(), workload_with_uid(store, caller, workload_uid)).record;
  caller.check_inspection(workload.name, workload.submitted_by);
  return query.only_open ? storage::open_steps(store.sql(), workload_uid)
                         : storage::step_records(store.sql(), workload_uid);
}

}  // namespace berth::api
