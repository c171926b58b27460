#include "executors/nomad/nomad_executor.h"

#include <sys/eventfd.h>

#include "base/log.h"
#include "base/lookup.h"
#include "base/text.h"
#include "base/unix_socket.h"
#include "executors/pod/pod_commands.h"

namespace berth::nomad {

using namespace std::chrono_literals;

NomadExecutor::NomadExecutor(Settings settings)
    : settings_(std::move(settings)), bell_(checked(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "watch Nomad")) {
  publish({}, cluster_.refresh());
  worker_ = std::jthread([this](const std::stop_token& stop) { work(stop); });
}

void NomadExecutor::start(const Launch& pod) { order(pod); }

void NomadExecutor::stop_as_ordered(const Stop& stop) { order(stop); }

void NomadExecutor::order(Order order) {
  const std::scoped_lock lock(mutex_);
  orders_.push_back(std::move(order));
  has_orders_.notify_one();
}

void NomadExecutor::ring_for_news() {
  const std::scoped_lock lock(mutex_);
  has_news_ = true;
  has_orders_.notify_one();
}

std::vector<PodEvent> NomadExecutor::collect() {
  const std::scoped_lock lock(mutex_);
  is_in_use_ = true;
  eventfd_t rings = 0;
  eventfd_read(bell_.get(), &rings);
  return std::exchange(events_, {});
}

std::optional<Survey> NomadExecutor::survey(std::chrono::system_clock::time_point /*known_until*/) {
  const std::scoped_lock lock(mutex_);
  return std::exchange(survey_, std::nullopt);
}

void NomadExecutor::publish(std::vector<PodEvent> events, bool cluster_changed) {
  std::optional<Survey> survey;
  if (cluster_changed) {
    std::erase_if(started_, [this](const PodId& pod) { return !pods_.contains(pod) && !cluster_.allocation(pod); });
    survey = cluster_.survey([this](const PodId& pod) { return started_.contains(pod); });
    if (std::exchange(last_survey_, *survey) == *survey) survey.reset();
  }
  const std::scoped_lock lock(mutex_);
  if (cluster_changed) {
    for (const auto& [name, client] : cluster_.clients()) addresses_[name] = client.address;
  }
  publish_entrances();
  if (events.empty() && !survey) return;
  std::ranges::move(events, std::back_inserter(events_));
  if (survey) survey_ = std::move(survey);
  eventfd_write(bell_.get(), 1);
}

/// With the mutex held.
void NomadExecutor::publish_entrances() {
  std::erase_if(step_connections_, [](const Exec& exec) { return exec.outcome().has_value(); });
  entrances_.clear();
  for (const auto& [id, pod] : pods_) {
    const Allocation* allocation = cluster_.allocation(id);
    if (allocation && allocation->phase == Allocation::Phase::Running)
      entrances_[id] = {.allocation_id = allocation->id, .user = pod.user()};
  }
}

int NomadExecutor::connect_to_steps(const PodId& pod) {
  const std::scoped_lock lock(mutex_);
  const Entrance* entrance = lookup(entrances_, pod);
  if (!entrance) return -1;
  auto [near, far] = socket_pair();
  step_connections_.emplace_back(api_, entrance->allocation_id,
                                 pod::from_its_task(pod::bridge_command(), entrance->user, settings_.runs_as_root()),
                                 std::move(far));
  return near.release();
}

std::string NomadExecutor::address_of(const std::string& node) const {
  const std::scoped_lock lock(mutex_);
  const std::string* address = lookup(addresses_, node);
  return address && !address->empty() ? *address : node;
}

RemotePod& NomadExecutor::remote_pod(const PodId& id) {
  return pods_.try_emplace(id, id, api_, cluster_, settings_, delivery_slots_).first->second;
}

void NomadExecutor::take_orders() {
  const std::scoped_lock lock(mutex_);
  for (Order& order : std::exchange(orders_, {})) {
    if (Launch* launch = std::get_if<Launch>(&order)) {
      started_.insert(launch->id);
      remote_pod(launch->id).start(*launch);
    } else if (const Signal* signal = std::get_if<Signal>(&order)) {
      remote_pod(signal->pod).signal(signal->number);
    } else {
      remote_pod(std::get<Stop>(order).pod).stop(std::get<Stop>(order));
    }
  }
}

/// Those that nobody asks about would keep their room for ever.
void NomadExecutor::collect_kept_pods() {
  std::erase_if(collected_, [this](const PodId& pod) { return !cluster_.allocation(pod); });
  for (const auto& [id, allocation] : cluster_.own_allocations()) {
    if (is_in_use_ && allocation.is_kept && !collected_.contains(id)) remote_pod(id);
  }
}

void NomadExecutor::make_a_pass(const std::stop_token& stop) {
  take_orders();
  // A stray's logs are copied before its end is told.
  has_unpublished_change_ = cluster_.refresh(news_.take()) || has_unpublished_change_;
  collect_kept_pods();
  std::vector<PodEvent> events;
  std::optional<Error> failure;
  for (auto& [id, pod] : pods_) {
    try {
      if (!stop.stop_requested()) pod.advance(events);
    } catch (const Error& error) {
      // What Nomad refuses for one pod must not hold up the others.
      if (failure.emplace(error).code() == Error::Code::Unreachable) break;
    }
  }
  std::erase_if(pods_, [this](const auto& entry) {
    if (entry.second.is_over()) collected_.insert(entry.first);
    return entry.second.is_over();
  });
  publish(std::move(events), std::exchange(has_unpublished_change_, false));
  if (failure) throw Error(*failure);
  glance_at_logs();
}

bool NomadExecutor::has_work() const {
  const std::scoped_lock lock(mutex_);
  return has_news_ || !orders_.empty();
}

/// Starts and ends go first, but cannot keep the logs out altogether.
void NomadExecutor::glance_at_logs() {
  const auto began = std::chrono::steady_clock::now();
  // Each glance takes three requests, so the more pods are quiet, the longer they are left alone.
  const auto longest_pause = std::max<std::chrono::milliseconds>(10s, 100ms * std::ssize(pods_));
  for (auto& [id, pod] : pods_) {
    if (std::chrono::steady_clock::now() - began > (has_work() ? 50ms : 1000ms)) return;
    pod.glance_at_logs(longest_pause);
  }
}

void NomadExecutor::work(const std::stop_token& stop) {
  std::chrono::milliseconds backoff(0);
  while (!stop.stop_requested()) {
    try {
      make_a_pass(stop);
      if (std::exchange(backoff, 0ms) > 0ms) log_info("Nomad answers again");
    } catch (const std::exception& error) {
      if (backoff == 0ms) log_warning(formatted("{}; reservations are kept until it answers", error.what()));
      backoff = std::clamp<std::chrono::milliseconds>(2 * backoff, 250ms, 8s);
      for (auto& [id, pod] : pods_) pod.restart_clock();
    }
    std::unique_lock lock(mutex_);
    const auto pause = backoff > 0ms ? backoff : pods_.empty() ? 1000ms : 200ms;
    has_orders_.wait_for(lock, stop, pause, [&] { return backoff == 0ms && (has_news_ || !orders_.empty()); });
    has_news_ = false;
  }
}

}  // namespace berth::nomad
