#include "tools/simulator/simulated_site.h"

#include <thread>

namespace berth::simulator {
namespace {

using Written = std::shared_ptr<const manifests::WrittenDefinition>;
using Work = std::function<void(engine::State&)>;

constexpr const char* simulator_actor = "simulator";

class VirtualTimeSite final : public SimulatedSite {
 public:
  VirtualTimeSite(engine::Objects objects, Time start) : state_({.objects = std::move(objects)}, start) {}

  [[nodiscard]] Time now() const override { return state_.now(); }

  void at(Time time, const Work& work) override {
    state_.begin(std::max(time, now()), simulator_actor);
    work(state_);
    state_.take_changes();
  }

  std::shared_ptr<const engine::Definition> define(const Written& written) override {
    return {written, &written->definition};
  }

 private:
  engine::State state_;
};

class RealTimeSite final : public SimulatedSite {
 public:
  explicit RealTimeSite(api::SiteStore& store) : store_(store) {}

  [[nodiscard]] Time now() const override { return store_.now(); }

  void at(Time time, const Work& work) override {
    std::this_thread::sleep_until(time);
    store_.write(simulator_actor, [&] { work(store_.state()); });
  }

  std::shared_ptr<const engine::Definition> define(const Written& written) override {
    return store_.definitions().intern(*written);
  }

 private:
  api::SiteStore& store_;
};

}  // namespace

std::unique_ptr<SimulatedSite> site_in_virtual_time(api::SiteStore& site, Time start) {
  engine::Objects objects;
  site.read([&] { objects = site.state().objects(); });
  return std::make_unique<VirtualTimeSite>(std::move(objects), start);
}

std::unique_ptr<SimulatedSite> site_in_real_time(api::SiteStore& site) { return std::make_unique<RealTimeSite>(site); }

}  // namespace berth::simulator
