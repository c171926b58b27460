#include "executors/nomad/pod_watcher.h"

#include "base/log_order.h"
#include "base/text.h"
#include "executors/nomad/job.h"

namespace berth::nomad {

using namespace std::chrono_literals;

void PodWatcher::glance(const Allocation& allocation, bool is_urgent, std::chrono::milliseconds longest_pause) {
  if (Steady::now() < next_glance_ && !is_urgent) return;
  try {
    if (copy_logs(allocation)) last_output_ = Steady::now();
    measure(allocation);
    next_glance_ = Steady::now() + std::min<Steady::duration>((Steady::now() - last_output_) / 4, longest_pause);
  } catch (const Error&) {
    // Its client may be away. What is missed now is copied later.
    next_glance_ = Steady::now() + longest_pause;
  }
}

bool PodWatcher::copy_logs(const Allocation& allocation) {
  const std::string output = new_output(allocation, output_log);
  const std::string errors = new_output(allocation, error_log);
  if (output.empty() && errors.empty()) return false;
  if (files_.log_size(output_log) + std::ssize(output) > 0 && files_.log_size(error_log) + std::ssize(errors) > 0)
    copy_order(allocation);
  if (!output.empty()) files_.append_to_log(output_log, output);
  if (!errors.empty()) files_.append_to_log(error_log, errors);
  return true;
}

/// The copy's size is the offset to go on from, also after a restart.
std::string PodWatcher::new_output(const Allocation& allocation, const std::string& stream) {
  const std::int64_t offset = files_.log_size(stream);
  const std::int64_t limit = std::min(log_limit_bytes_, most_log_bytes);
  if (offset > limit || !allocation.started_at) return "";
  const http::Response response = api_.send(
      "GET", {"client", "fs", "logs", allocation.id},
      {{"task", "main"}, {"type", stream}, {"plain", "true"}, {"origin", "start"}, {"offset", std::to_string(offset)}});
  if (response.status != 200) api_.fail(response);
  if (std::ssize(response.body) <= limit - offset) return response.body;
  return formatted("{}\nberth: {}\n", response.body.substr(0, static_cast<std::size_t>(limit - offset)),
                   log_limit_notice(limit));
}

/// There is none on a node without berth, and Nomad gives it only to a token with read-fs. The logs do without.
void PodWatcher::copy_order(const Allocation& allocation) {
  const std::int64_t offset = files_.log_size(order_log);
  if (offset >= most_log_bytes) return;
  try {
    const http::Response response = api_.send(
        "GET", {"client", "fs", "readat", allocation.id},
        {{"path", cat("alloc/berth/", order_log)}, {"offset", cat(offset)}, {"limit", cat(most_log_bytes - offset)}});
    if (response.status == 200 && !response.body.empty()) files_.append_to_log(order_log, response.body);
  } catch (const Error& error) {
    if (error.code() == Error::Code::Unreachable) throw;
  }
}

/// Nomad gives only the present rate, so the processor time is a sum of samples.
void PodWatcher::measure(const Allocation& allocation) {
  const auto now = std::chrono::system_clock::now();
  if (!allocation.started_at || (measured_at_ && now - *measured_at_ < 1s)) return;
  const Json stats =
      Json::parse(api_.send("GET", {"client", "allocation", allocation.id, "stats"}).body, nullptr, false);
  const Json& percent = at(stats, "/ResourceUsage/CpuStats/Percent");
  // A client that collects no figures gives zeros.
  if (!percent.is_number() || at(stats, "/Tasks").empty()) return;
  PodUse& use = meters_.known;
  // What an earlier server has counted ends at an unknown time.
  const std::chrono::duration<double> span =
      now - std::exchange(measured_at_, now).value_or(use.cpu_seconds ? now : *allocation.started_at);
  use.cpu_seconds = use.cpu_seconds.value_or(0) + std::max(0.0, span.count()) * percent.get<double>() / 100;
  for (const std::string figure : {"RSS", "Usage", "MaxUsage"})
    use.peak_memory_bytes =
        std::max(use.peak_memory_bytes.value_or(0), number_at(stats, ("/ResourceUsage/MemoryStats/" + figure).c_str()));
  std::error_code ignored;
  std::filesystem::create_directories(folder_, ignored);
  meters_.save(folder_);
}

}  // namespace berth::nomad
