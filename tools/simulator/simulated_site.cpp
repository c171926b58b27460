#include "tools/simulator/simulated_site.h"

#include <thread>

namespace berth::simulator {
namespace {

using Written = std::shared_ptr<const manifests::WrittenDefinition>;
using Work = std::function<void(engine::State&)>;

constexpr const char* simulator_actor = "simulator";

class VirtualStage final : public Stage {
 public:
  explicit VirtualStage(engine::Objects objects) : state_({.objects = std::move(objects)}, Time()) {}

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

class RealStage final : public Stage {
 public:
  explicit RealStage(api::Core& core) : core_(core) {}

  [[nodiscard]] Time now() const override { return core_.now(); }

  void at(Time time, const Work& work) override {
    std::this_thread::sleep_until(time);
    core_.write(simulator_actor, [&] { work(core_.state()); });
  }

  std::shared_ptr<const engine::Definition> define(const Written& written) override {
    return core_.definitions().intern(*written);
  }

 private:
  api::Core& core_;
};

}  // namespace

std::unique_ptr<Stage> virtual_stage(api::Core& site) {
  engine::Objects objects;
  site.read([&] { objects = site.state().objects(); });
  return std::make_unique<VirtualStage>(std::move(objects));
}

std::unique_ptr<Stage> real_stage(api::Core& site) { return std::make_unique<RealStage>(site); }

}  // namespace berth::simulator
