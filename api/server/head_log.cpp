#include "api/server/head_log.h"

#include "base/log.h"

namespace berth::api {

void HeadLog::follow() {
  if (std::exchange(is_waiting_, true)) return;
  timer_.expires_at(quiet_until_);
  timer_.async_wait([this](boost::system::error_code cancelled) {
    is_waiting_ = false;
    if (!cancelled) log_if_moved();
  });
}

void HeadLog::log_if_moved() try {
  const std::string head = gate_.committed().head_of_chain();
  if (std::exchange(logged_, head) == head) return;
  log_info("the record's head is " + head);
  quiet_until_ = std::chrono::steady_clock::now() + std::chrono::minutes(1);
} catch (const Error& error) {
  log_warning(error.what());
}

}  // namespace berth::api
