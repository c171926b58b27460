#include "executors/pod/pod_output.h"

#include "base/text.h"

namespace berth::pod {

PodOutput::PodOutput(const PodFolder& folder, std::int64_t limit_bytes, const std::optional<Identity>& user)
    : output_(folder.output(), limit_bytes, user),
      errors_(folder.errors(), limit_bytes, user),
      arrivals_({output_.reading_end(), errors_.reading_end()}),
      order_(folder.path() / order_log) {}

void PodOutput::copy_to(const Launch& launch) {
  output_.copy_to(launch.output_file, launch.truncates_output);
  errors_.copy_to(launch.error_file, launch.truncates_output);
  is_one_file_ = output_.shares_users_file_with(errors_);
  // Whoever keeps the two apart has no use for their order, and is spared its cost.
  if (!is_one_file_ && launch.output_file != launch.error_file) return;
  for (const int end : writing_ends()) hold_one_write_at_a_time(end);
}

void PodOutput::turn_to(const LogFile& log) {
  order_.turn_to(&log == &errors_ ? 1 : 0, {output_.size(), errors_.size()});
}

bool PodOutput::copy() {
  const auto arrivals = arrivals_.take();
  for (const auto& arrival : arrivals) {
    LogFile& log = arrival.stream == 0 ? output_ : errors_;
    turn_to(log);
    const char last = log.copy();
    if (last != 0 && (is_one_file_ || &log == &errors_)) is_in_mid_line_ = last != '\n';
  }
  return !arrivals.empty();
}

void PodOutput::finish() {
  while (copy()) continue;
  const std::string& loss = output_.loss().empty() ? errors_.loss() : output_.loss();
  if (loss.empty()) return;
  turn_to(errors_);
  errors_.add_to_log(formatted("berth: {}\n", loss));
}

void PodOutput::tell_users_file(const std::string& message) {
  errors_.add_to_users_file(
      formatted("{}{}\n", (std::exchange(is_in_mid_line_, false) ? "\nberth: " : "berth: "), message));
}

void PodOutput::say(const std::string& message) {
  turn_to(errors_);
  errors_.add_to_log(formatted("berth: {}\n", message));
  tell_users_file(message);
}

}  // namespace berth::pod
