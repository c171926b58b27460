#include "executors/pod/device_guard.h"

#include <linux/bpf.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include <cstring>
#include <fstream>
#include <numeric>
#include <set>

#include "base/descriptor.h"
#include "base/lookup.h"
#include "base/quantity.h"
#include "base/text.h"
#include "executors/pod/cgroup_parents.h"

namespace berth::pod {
namespace {

namespace fs = std::filesystem;

struct GpuNode {
  std::string index;
  std::string uuid;
  std::optional<dev_t> number;
  bool has_driver = false;
};

std::set<fs::path> entries_of(const fs::path& folder) {
  std::error_code none;
  return {fs::directory_iterator(folder, none), fs::directory_iterator()};
}

std::optional<dev_t> number_of(const fs::path& node) {
  struct stat status {};
  return stat(node.c_str(), &status) == 0 && S_ISCHR(status.st_mode) ? std::optional(status.st_rdev) : std::nullopt;
}

/// The driver lists them in order of their bus, as nvidia-smi numbers them, and that need not be the order of the
/// nodes.
std::vector<GpuNode> nvidia_nodes() {
  // Its nodes may be made only when they are first used.
  constexpr unsigned nvidia_major = 195;
  std::vector<GpuNode> nodes;
  for (const fs::path& gpu : entries_of("/proc/driver/nvidia/gpus")) {
    ByName<std::string> facts;
    std::ifstream lines(gpu / "information");
    for (std::string key, value; std::getline(lines, key, ':') && std::getline(lines, value);) facts[key] = trim(value);
    nodes.push_back(
        {.index = cat(nodes.size()),
         .uuid = facts["GPU UUID"],
         .number = makedev(nvidia_major, static_cast<unsigned>(parse_integer(facts["Device Minor"]).value_or(0))),
         .has_driver = true});
  }
  if (!nodes.empty()) return nodes;
  for (const fs::path& path : entries_of("/dev")) {
    const std::string name = path.filename();
    if (name.starts_with("nvidia") && parse_integer(name.substr(6)))
      nodes.push_back({.index = name.substr(6), .number = number_of(path)});
  }
  return nodes;
}

std::vector<GpuNode> amd_nodes() {
  std::vector<GpuNode> nodes;
  for (const fs::path& path : entries_of("/dev/dri")) {
    std::string vendor;
    std::ifstream("/sys/class/drm" / path.filename() / "device/vendor") >> vendor;
    if (path.filename().string().starts_with("renderD") && (vendor.empty() || vendor == "0x1002"))
      nodes.push_back({.index = cat(nodes.size()), .number = number_of(path), .has_driver = !vendor.empty()});
  }
  return nodes;
}

struct Division {
  std::vector<GpuNode> own;
  std::vector<GpuNode> others;
};

Division divide(const Launch& launch, const std::string& resource) {
  Division division{.others = resource == gpu_resource ? nvidia_nodes() : amd_nodes()};
  const std::string prefix = resource + "=";
  for (const std::string& device : launch.all_devices) {
    if (resource == gpu_resource ? contains(device, '=') : !device.starts_with(prefix)) continue;
    const std::string id = device.substr(device.find('=') + 1);
    const auto node = std::ranges::find_if(
        division.others, [&](const GpuNode& each) { return each.index == id || each.uuid.starts_with(id); });
    if (node == division.others.end()) return {};
    division.own.push_back(*node);
    division.others.erase(node);
  }
  return division;
}

/// v2 has no file for devices. It runs this at each open, and refuses if it returns 0.
std::vector<bpf_insn> refusing(const std::vector<dev_t>& devices) {
  const auto load = [](std::uint8_t into, std::int16_t offset) {
    return bpf_insn{.code = BPF_LDX | BPF_MEM | BPF_W,
                    .dst_reg = static_cast<std::uint8_t>(into & 0xfU),
                    .src_reg = 1,
                    .off = offset};
  };
  const auto skip_unless = [](std::uint8_t held_in, unsigned value, std::int16_t count) {
    return bpf_insn{.code = BPF_JMP | BPF_JNE | BPF_K,
                    .dst_reg = static_cast<std::uint8_t>(held_in & 0xfU),
                    .off = count,
                    .imm = static_cast<int>(value)};
  };
  const auto result = [](int value) { return bpf_insn{.code = BPF_ALU64 | BPF_MOV | BPF_K, .imm = value}; };
  const bpf_insn leave{.code = BPF_JMP | BPF_EXIT};
  const bpf_insn keep_type{.code = BPF_ALU | BPF_AND | BPF_K, .dst_reg = 2, .imm = 0xffff};

  std::vector<bpf_insn> program{load(2, offsetof(bpf_cgroup_dev_ctx, access_type)), keep_type,
                                load(3, offsetof(bpf_cgroup_dev_ctx, major)),
                                load(4, offsetof(bpf_cgroup_dev_ctx, minor))};
  for (const dev_t device : devices) {
    program.insert(program.end(), {skip_unless(2, BPF_DEVCG_DEV_CHAR, 4), skip_unless(3, major(device), 3),
                                   skip_unless(4, minor(device), 2), result(0), leave});
  }
  program.insert(program.end(), {result(1), leave});
  return program;
}

}  // namespace

std::vector<dev_t> devices_of_others(const Launch& launch) {
  std::vector<dev_t> devices;
  for (const std::string& resource : launch.guarded_resources) {
    for (const GpuNode& node : divide(launch, resource).others) {
      if (node.number) devices.push_back(*node.number);
    }
  }
  return devices;
}

void close_devices(const fs::path& cgroup, bool unified, const std::vector<dev_t>& devices) {
  const std::string what = "keep the pod to its own GPUs";
  if (!unified) {
    for (const dev_t device : devices)
      checked(put_setting(cgroup / "devices.deny", formatted("c {}:{} rwm", major(device), minor(device))), what);
    return;
  }
  const std::vector<bpf_insn> program = refusing(devices);
  bpf_attr request;
  std::memset(&request, 0, sizeof request);
  request.prog_type = BPF_PROG_TYPE_CGROUP_DEVICE;
  request.insn_cnt = static_cast<std::uint32_t>(program.size());
  request.insns = reinterpret_cast<std::uintptr_t>(program.data());
  request.license = reinterpret_cast<std::uintptr_t>("");
  const Descriptor loaded(static_cast<int>(checked(syscall(SYS_bpf, BPF_PROG_LOAD, &request, sizeof request), what)));
  const Descriptor folder(checked(open(cgroup.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), what));
  std::memset(&request, 0, sizeof request);
  request.target_fd = static_cast<std::uint32_t>(folder.get());
  request.attach_bpf_fd = static_cast<std::uint32_t>(loaded.get());
  request.attach_type = BPF_CGROUP_DEVICE;
  request.attach_flags = BPF_F_ALLOW_MULTI;
  checked(syscall(SYS_bpf, BPF_PROG_ATTACH, &request, sizeof request), what);
}

void renumber_visible_devices(const Launch& launch, Environment& environment) {
  for (const std::string& resource : launch.guarded_resources) {
    const std::vector<GpuNode> own = divide(launch, resource).own;
    if (own.empty() || !own.front().has_driver) continue;
    std::vector<std::size_t> numbers(own.size());
    std::iota(numbers.begin(), numbers.end(), 0);
    environment[resource == gpu_resource ? "CUDA_VISIBLE_DEVICES" : "ROCR_VISIBLE_DEVICES"] = join(numbers, ",");
  }
}

}  // namespace berth::pod
