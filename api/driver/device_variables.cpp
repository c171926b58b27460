#include "api/driver/device_variables.h"

namespace berth::api {

using namespace engine;

std::vector<std::string> ids_of(const std::vector<Device>& devices, bool (*is_wanted)(std::string_view resource)) {
  std::vector<std::string> ids;
  for (const Device& device : devices) {
    if (is_wanted(device.resource)) ids.push_back(device.id);
  }
  return ids;
}

Environment device_variables(const Node& node, const Amounts& request, const std::vector<Device>& assigned) {
  using Vendor = bool (*)(std::string_view);
  constexpr Vendor nvidia = [](std::string_view resource) { return resource == gpu_resource || is_mig(resource); };
  constexpr Vendor amd = [](std::string_view resource) { return resource == amd_gpu_resource; };
  const auto total = [](const Amounts& amounts, const auto& counts) {
    Amount sum = 0;
    for (const auto& [resource, amount] : amounts) sum = plus(sum, counts(resource) ? amount : 0);
    return sum;
  };

  Environment variables;
  for (const auto& [name, vendor] :
       {std::pair("CUDA_VISIBLE_DEVICES", nvidia), std::pair("ROCR_VISIBLE_DEVICES", amd)}) {
    const auto ids = ids_of(assigned, vendor);
    const bool is_handed_out = total(node.allocatable, vendor) > 0;
    if (is_handed_out && std::ssize(ids) == total(request, vendor)) variables[name] = join(ids, ",");
  }
  // AMD's runtime obeys CUDA's variable too.
  if (total(request, amd) > 0 && total(request, nvidia) == 0) variables.erase("CUDA_VISIBLE_DEVICES");
  return variables;
}

std::set<std::string> gpu_kinds_of(const ByName<Node>& nodes) {
  std::set<std::string> kinds;
  for (const auto& [name, node] : nodes) {
    for (const std::string_view kind : {gpu_resource, amd_gpu_resource}) {
      if (const Amount* count = lookup(node.allocatable, kind); count && *count > 0) kinds.emplace(kind);
    }
  }
  return kinds;
}

std::vector<std::string> guarded_resources(const std::set<std::string>& kinds, const Amounts& request,
                                           const std::vector<Device>& assigned) {
  const bool wants_slices =
      std::ranges::any_of(request, [](const auto& each) { return is_mig(each.first) && each.second > 0; });
  std::vector<std::string> guarded;
  for (const std::string& kind : kinds) {
    const Amount* wanted = lookup(request, kind);
    if (std::ranges::count(assigned, kind, &Device::resource) == (wanted ? *wanted : 0) &&
        !(wants_slices && kind == gpu_resource))
      guarded.push_back(kind);
  }
  return guarded;
}

}  // namespace berth::api
