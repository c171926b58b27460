#include "api/auth/redaction.h"

#include <nlohmann/json.hpp>

#include "base/vocabulary.h"
#include "engine/model/reasons.h"

namespace berth::api {
namespace {

bool is_hidden(const Caller& caller, std::string_view full_name) {
  return contains(full_name, '/') && !caller.sees(split(full_name, '/').front());
}

}  // namespace

void redact(const Caller& caller, std::string& message) {
  const auto found = caller.is_submitter() ? message.find(engine::preempted_by) : std::string::npos;
  if (found == std::string::npos) return;
  const std::size_t start = found + engine::preempted_by.size();
  const std::string name = message.substr(start, message.find(' ', start) - start);
  if (is_hidden(caller, name)) message.replace(start, name.size(), hidden_workload);
}

void redact(const Caller& caller, Explanation& explanation) {
  redact(caller, explanation.summary);
  for (std::string& detail : explanation.details) redact(caller, detail);
}

void redact(const Caller& caller, EventRecord& event) {
  if (!caller.is_submitter() || action_of(event) != EventAction::Evicted) return;
  auto detail = nlohmann::ordered_json::parse(event.detail);
  if (!is_hidden(caller, detail.value("preemptor", ""))) return;
  detail["preemptor"] = hidden_workload;
  detail.erase("preemptorUid");
  redact(caller, detail["message"].get_ref<std::string&>());
  event.detail = detail.dump();
}

}  // namespace berth::api
