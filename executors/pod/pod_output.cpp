#include "executors/pod/pod_output.h"

#include <sys/epoll.h>

#include <span>

#include "base/text.h"

namespace berth::pod {

PodOutput::PodOutput(const PodFolder& folder, std::int64_t limit_bytes, const std::optional<Identity>& user)
    : output_(folder.output(), limit_bytes, user),
      errors_(folder.errors(), limit_bytes, user),
      ready_(checked(epoll_create1(EPOLL_CLOEXEC), "watch the output")) {
  for (LogFile* log : {&output_, &errors_}) {
    epoll_event arrival{.events = EPOLLIN | EPOLLET, .data = {.ptr = log}};
    checked(epoll_ctl(ready_.get(), EPOLL_CTL_ADD, log->reading_end(), &arrival), "watch the output");
  }
}

void PodOutput::copy_to(const std::string& output_file, const std::string& error_file) {
  output_.copy_to(output_file);
  errors_.copy_to(error_file);
  is_one_file_ = output_.shares_users_file_with(errors_);
  if (!is_one_file_) return;
  for (const int end : writing_ends()) {
    // The least size is one page, and in packet mode no second write joins the one that is in it.
    checked(fcntl(end, F_SETPIPE_SZ, 1), "keep the output in order");
    checked(fcntl(end, F_SETFL, O_DIRECT), "keep the output in order");
  }
}

bool PodOutput::copy() {
  std::array<epoll_event, 2> arrivals{};
  const int count = std::max(0, epoll_wait(ready_.get(), arrivals.data(), arrivals.size(), 0));
  for (const epoll_event& arrival : std::span(arrivals).first(static_cast<std::size_t>(count))) {
    auto* log = static_cast<LogFile*>(arrival.data.ptr);
    const char last = log->copy();
    if (last != 0 && (is_one_file_ || log == &errors_)) is_in_mid_line_ = last != '\n';
  }
  return count > 0;
}

void PodOutput::finish() {
  while (copy()) continue;
  const std::string& loss = output_.loss().empty() ? errors_.loss() : output_.loss();
  if (!loss.empty()) errors_.add_to_log(formatted("berth: {}\n", loss));
}

void PodOutput::tell_users_file(const std::string& message) {
  errors_.add_to_users_file(
      formatted("{}{}\n", (std::exchange(is_in_mid_line_, false) ? "\nberth: " : "berth: "), message));
}

void PodOutput::say(const std::string& message) {
  errors_.add_to_log(formatted("berth: {}\n", message));
  tell_users_file(message);
}

}  // namespace berth::pod
