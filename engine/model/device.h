#pragma once

// GPUs, which berth hands out by id so that no two pods get the same one.

#include <string>
#include <vector>

#include "base/quantity.h"
#include "base/text.h"

namespace berth::engine {

inline constexpr std::string_view amd_gpu_resource = "amd.com/gpu";

/// A slice of an NVIDIA GPU. It has no number, so a Node has to name each.
inline bool is_mig(std::string_view resource) { return resource.starts_with("nvidia.com/mig-"); }

inline bool is_device(std::string_view resource) {
  return resource == gpu_resource || resource == amd_gpu_resource || is_mig(resource);
}

struct Device {
  std::string resource;
  std::string id;

  /// From RESOURCE=ID, or from the bare id of an nvidia.com/gpu.
  static Device parse(std::string_view text) {
    const auto equals = text.find('=');
    if (equals == std::string_view::npos) return {.resource = std::string(gpu_resource), .id = std::string(text)};
    return {.resource = std::string(text.substr(0, equals)), .id = std::string(text.substr(equals + 1))};
  }

  [[nodiscard]] std::string text() const { return resource == gpu_resource ? id : cat(resource, "=", id); }
  auto operator<=>(const Device&) const = default;
};

inline std::vector<Device> parse_devices(const std::vector<std::string>& texts) {
  std::vector<Device> devices;
  std::ranges::transform(texts, std::back_inserter(devices), Device::parse);
  return devices;
}

inline std::vector<std::string> device_texts(const std::vector<Device>& devices) {
  std::vector<std::string> texts;
  std::ranges::transform(devices, std::back_inserter(texts), &Device::text);
  return texts;
}

}  // namespace berth::engine
