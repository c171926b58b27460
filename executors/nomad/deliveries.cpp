#include "executors/nomad/deliveries.h"

#include "executors/pod/pod_commands.h"

namespace berth::nomad {

void Deliveries::end_exec() {
  if (exec_) ++slots_.free;
  exec_.reset();
}

std::optional<Deliveries::Parcel> Deliveries::advance(const std::string& allocation_id, const std::string& user) {
  using namespace std::chrono_literals;
  const auto now = std::chrono::steady_clock::now();
  const auto outcome = exec_ ? exec_->outcome() : std::nullopt;
  if (outcome || (exec_ && now > due_)) {
    end_exec();
    const bool is_over = outcome && (outcome->exit_code == 0 || outcome->is_refused);
    due_ = is_over ? now : now + 1s;
    if (!is_over) return std::nullopt;
    Parcel parcel = std::move(waiting_.front());
    waiting_.pop_front();
    if (outcome->is_refused) return parcel;
  }
  if (exec_ || waiting_.empty() || slots_.free == 0 || now < due_) return std::nullopt;
  exec_.emplace(api_, allocation_id, pod::from_its_task(waiting_.front().command, user, as_root_),
                waiting_.front().input);
  --slots_.free;
  due_ = now + 30s;
  return std::nullopt;
}

}  // namespace berth::nomad
