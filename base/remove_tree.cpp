#include "base/remove_tree.h"

#include <unistd.h>

#include "base/text.h"

namespace berth {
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

}  // namespace

std::optional<std::string> remove_tree(const fs::path& top) {
  std::error_code error;
  fs::remove_all(top, error);
  // No mode stops root, and a user could swap a folder for a link while root changes one.
  if (error && geteuid() != 0) {
    unlock_folders(top);
    fs::remove_all(top, error);
  }
  if (!error) return std::nullopt;
  return formatted("cannot remove all of {}: {}; remove it by hand", top.string(), error.message());
}

}  // namespace berth
