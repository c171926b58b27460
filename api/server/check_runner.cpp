#include "api/server/check_runner.h"

namespace berth::api {
namespace {

using Verdict = CheckAnswer::Verdict;

constexpr int retry_status = 75;

Environment environment_of(const CheckTask& task) {
  const char* path = getenv("PATH");
  return {{"PATH", path ? path : "/usr/bin:/bin"},  {"BERTH_WORKLOAD", task.workload.name},
          {"BERTH_NAMESPACE", task.workload.space}, {"BERTH_SUBMITTER", task.submitted_by},
          {"BERTH_CHECK", task.key.check},          {"BERTH_OPTION", task.option}};
}

std::string message_of(const SiteProgram::End& end) {
  if (!end.exit_code) return end.why_not_started.empty() ? "its program did not finish in time" : end.why_not_started;
  const std::string_view text = trim(end.output);
  return text.empty() && end.exit_code != 0 ? formatted("exit status {}", *end.exit_code)
                                            : std::string(text.substr(text.rfind('\n') + 1));
}

CheckAnswer answer_of(const CheckTask& task, const SiteProgram::End& end) {
  const int code = end.exit_code.value_or(retry_status);
  CheckAnswer answer{.workload = task.workload,
                     .check = task.key.check,
                     .verdict = code == 0              ? Verdict::Ready
                                : code == retry_status ? Verdict::Retry
                                                       : Verdict::Rejected,
                     .option = task.option,
                     .message = message_of(end)};
  // Without a delay, a program that keeps asking for a retry would run in a tight loop.
  if (answer.verdict == Verdict::Retry) answer.requeue_after_seconds = 1 << std::min(task.retries, 6);
  return answer;
}

}  // namespace

void CheckRunner::follow(const std::vector<CheckTask>& wanted) {
  std::erase_if(runs_, [&](const auto& entry) {
    return entry.second.has_ended() || !std::ranges::binary_search(wanted, entry.first, {}, &CheckTask::key);
  });
  for (const CheckTask& task : wanted) {
    if (runs_.size() >= most_at_once) return;
    if (runs_.contains(task.key)) continue;
    const SiteProgram::Call call{
        .command = task.command, .environment = environment_of(task), .input = input_(task), .timeout = task.timeout};
    runs_.try_emplace(task.key, context_, call,
                      [this, task](const SiteProgram::End& end) { finished_(task, answer_of(task, end)); });
  }
}

}  // namespace berth::api
