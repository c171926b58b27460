#include "api/core/pod_files.h"

#include <unistd.h>

#include "engine/model/text.h"

namespace berth::api {
namespace {

namespace fs = std::filesystem;

void unlock_folders(const fs::path& top) {
  std::error_code ignored;
  const auto unlock = [&](const fs::path& path) {
    if (fs::is_directory(fs::symlink_status(path, ignored)))
      fs::permissions(path, fs::perms::owner_all, fs::perm_options::add, ignored);
  };
  unlock(top);
  for (fs::recursive_directory_iterator next(top, ignored), end; next != end; next.increment(ignored))
    unlock(next->path());
}

std::error_code remove_tree(const fs::path& top) {
  std::error_code error;
  fs::remove_all(top, error);
  // No mode stops root, and a user could swap a folder for a link while root changes one.
  if (!error || geteuid() == 0) return error;
  unlock_folders(top);
  fs::remove_all(top, error);
  return error;
}

}  // namespace

std::optional<std::string> remove_pod_files(const StateFolder& state, const std::string& workload_uid) {
  std::optional<std::string> left;
  for (const fs::path& folder : {state.pods() / workload_uid, state.scratch() / workload_uid}) {
    if (const std::error_code error = remove_tree(folder))
      left = cat("cannot remove all of ", folder.string(), ": ", error.message(), "; remove it by hand");
  }
  return left;
}

}  // namespace berth::api
