#include "executors/pod/container.h"

#include "base/lookup.h"

namespace berth::pod {

bool drop_unused_images(Launch& launch, bool uses_all) {
  if (uses_all || launch.needs_images) return false;
  const bool had_any = std::ranges::any_of(launch.programs, has_image);
  for (Program& program : launch.programs) program.image.clear();
  return had_any;
}

Container container_of(const Launch& launch, const Program& program) {
  Container container{.number = static_cast<std::size_t>(&program - launch.programs.data()),
                      .program = program,
                      .overrides = {"TERM", "USER", "LOGNAME"},
                      .grace_seconds = launch.grace_seconds,
                      .limits = launch.limits};
  for (const auto& [name, value] : std::exchange(container.program.environment, {}))
    container.overrides.push_back(name);
  for (const auto& [name, text] : launch.file_variables) container.overrides.push_back(name);
  for (const std::string& device : launch.all_devices) {
    const std::string id = device.substr(device.find('=') + 1);
    if (id == device || device.starts_with("nvidia.com/")) container.gpus.push_back("nvidia.com/gpu=" + id);
    if (device.starts_with("amd.com/gpu=")) container.gpus.push_back(device);
  }
  if (launch.interaction != Interaction::None) {
    if (&program == &launch.programs.back()) container.steps = StepHosting::AsTheCommand;
  } else if (&program == find_by(launch.programs, &Program::role, Program::Role::Main)) {
    container.steps = StepHosting::BesideTheCommand;
  }
  return container;
}

}  // namespace berth::pod
