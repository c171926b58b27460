#include "api/operations/naming.h"
#include "api/operations/operations.h"
#include "base/json.h"
#include "engine/commands/commands.h"

namespace berth::api {

using namespace engine;

void answer(SiteStore& store, const Caller& caller, const CheckAnswer& answer) {
  constexpr std::size_t longest_message = 1024;
  Answer given{.check = answer.check,
               .option = answer.option,
               .verdict = answer.verdict,
               .message = valid_text(shortened(answer.message, longest_message))};
  if (answer.requeue_after_seconds) given.requeue_after = Seconds(std::max(0, *answer.requeue_after_seconds));
  answer_check(store.state(), unfinished_workload(store, caller, answer.workload), given);
}

}  // namespace berth::api
