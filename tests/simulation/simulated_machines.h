#pragma once

// An executor whose pods are only timers.

#include <berth/executor.h>
#include <gtest/gtest.h>

#include <set>

#include "base/digest.h"
#include "base/text.h"
#include "base/time.h"

namespace berth::testing {

/// Takes out the random half of each uid that berth has made. The other half is the same in every database.
inline std::string without_chance(std::string text) {
  constexpr std::string_view shape = "00000000-0000-0000-0000-000000000000";
  const auto fits = [](char letter, char like) { return like == '-' ? letter == '-' : std::isxdigit(letter) != 0; };
  for (auto rest = std::ranges::subrange(text); const auto uid = std::ranges::search(rest, shape, fits);) {
    std::fill(uid.begin() + shape.size() / 2, uid.end(), 'x');
    rest = {uid.end(), text.end()};
  }
  return text;
}

/// Pods on a clock that the test turns. How long each runs, how it ends and how slowly it stops follow from its id.
class SimulatedMachines final : public Executor {
 public:
  [[nodiscard]] std::string name() const override { return "simulated"; }
  [[nodiscard]] int descriptor() const override { return -1; }

  void start(const Launch& launch) override {
    const PodId& id = launch.id;
    if (!ever_started_.insert(id).second) return;
    for (const auto& [other, pod] : running_) {
      const bool same_rank = other.pod_set == id.pod_set && other.rank == id.rank;
      EXPECT_FALSE(other.workload_uid == id.workload_uid && (same_rank || other.attempt != id.attempt))
          << id.workload_uid << " runs twice at once";
    }
    running_[id] = {now + Seconds(10 + luck(id, "length") % 200)};
    events_.push_back({id, PodEvent::Kind::Started, now});
  }

  void stop(const PodId& id) override {
    const auto found = running_.find(id);
    if (found != running_.end() && !found->second.stopping)
      found->second = {now + Seconds(luck(id, "grace") % 30), true};
  }

  std::vector<PodEvent> collect() override {
    std::erase_if(running_, [this](const auto& entry) {
      const auto& [id, pod] = entry;
      if (pod.ends_at > now || (endless && !pod.stopping)) return false;
      const auto fate = luck(id, "fate") % 40;
      events_.push_back(fate == 0 ? PodEvent{id, PodEvent::Kind::Lost, now}
                                  : PodEvent{id, PodEvent::Kind::Exited, now,
                                             pod.stopping ? 143
                                             : fate == 1  ? 1
                                                          : 0});
      return true;
    });
    return std::exchange(events_, {});
  }

  Time now;
  bool endless = false;  ///< Pods end only when they are stopped.

 private:
  struct Running {
    Time ends_at;
    bool stopping = false;
  };

  static std::uint64_t luck(const PodId& id, std::string_view in) {
    return Digest()
               .word(without_chance(id.workload_uid))
               .word(id.pod_set)
               .word(cat(id.attempt, ".", id.rank, ".", id.try_number))
               .word(in)
               .value() >>
           16U;
  }

  std::set<PodId> ever_started_;
  std::map<PodId, Running> running_;
  std::vector<PodEvent> events_;
};

}  // namespace berth::testing
