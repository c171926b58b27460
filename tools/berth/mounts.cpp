#include "tools/berth/mounts.h"

#include <filesystem>
#include <set>

#include "base/lookup.h"
#include "base/text.h"
#include "tools/berth/commands.h"
#include "tools/berth/output.h"

namespace berth::tools {
namespace {

/// The image needs its own.
bool is_system_folder(const std::filesystem::path& folder) {
  return contains(std::array{"/", "/bin", "/dev", "/etc", "/lib", "/lib64", "/proc", "/run", "/sbin", "/sys", "/usr",
                             "/usr/bin", "/usr/lib", "/usr/local", "/usr/local/bin", "/usr/sbin", "/var"},
                  folder.string());
}

Mount parse_mount(const std::string& text) {
  const auto parts = split(text, ':');
  const bool has_mode = parts.size() == 3 && (parts[2] == "ro" || parts[2] == "rw");
  if ((parts.size() != 2 && !has_mode) || parts[0].empty() || !parts[1].starts_with('/'))
    throw UsageError(formatted("--mount: {} is not SOURCE:TARGET or SOURCE:TARGET:ro, with an absolute TARGET", text));
  Mount mount{
      .source = std::filesystem::absolute(parts[0]), .target = parts[1], .read_only = has_mode && parts[2] == "ro"};
  if (std::error_code unreadable; !std::filesystem::exists(mount.source, unreadable))
    print_warnings({formatted("--mount: {} is not here; the job fails unless it is there where it starts", parts[0])});
  return mount;
}

}  // namespace

void read_mounts(const std::vector<std::string>& given, bool has_chosen_directory, Job& job) {
  if (!job.image.empty()) {
    const std::string here = std::filesystem::current_path();
    std::error_code unreadable;
    for (const std::string& folder : std::set{here, job.directory}) {
      if (!is_system_folder(folder) && std::filesystem::is_directory(folder, unreadable))
        job.mounts.push_back({.source = folder, .target = folder});
    }
    if (is_system_folder(here) && !has_chosen_directory) {
      print_warnings({formatted("the job does not see {}, which would hide the image's own", here)});
      job.directory.clear();
    }
  }
  for (const std::string& text : given) job.mounts.push_back(parse_mount(text));
}

}  // namespace berth::tools
