#include "api/transaction/file_modes.h"

#include <sys/stat.h>

#include "base/account.h"
#include "base/state_folder.h"
#include "base/text.h"

namespace berth {
namespace api {
namespace {

struct stat own_file(const std::string& path) {
  struct stat status {};
  checked(lstat(path.c_str(), &status), "use " + path);
  if (geteuid() == 0 && status.st_uid != 0) {
    throw Error(Error::Code::Invalid,
                formatted("{} belongs to {}, who could use it to run jobs as root; serve as that user, or chown it",
                          path, user_name(status.st_uid)));
  }
  return status;
}

bool others_can_write(const struct stat& folder) {
  return folder.st_uid != 0 || (folder.st_mode & S_IWOTH) != 0 ||
         ((folder.st_mode & S_IWGRP) != 0 && folder.st_gid != 0);
}

/// Others can add files to it, and cannot replace root's.
bool is_roots_and_sticky(const struct stat& folder) { return folder.st_uid == 0 && (folder.st_mode & S_ISVTX) != 0; }

std::vector<std::pair<std::string, struct stat>> folders_above(std::filesystem::path path) {
  std::vector<std::pair<std::string, struct stat>> folders;
  while (path.has_relative_path()) {
    path = path.parent_path();
    auto& [name, status] = folders.emplace_back();
    name = path;
    checked(stat(name.c_str(), &status), "use the folder " + name);
  }
  return folders;
}

bool lies_in_a_closed_folder(const std::filesystem::path& path) {
  return std::ranges::any_of(folders_above(path), [](const auto& folder) {
    return folder.second.st_uid == 0 && (folder.second.st_mode & (S_IXGRP | S_IXOTH)) == 0;
  });
}

/// Whoever can make a file there can put a log of changes beside the database, which SQLite would replay.
void check_own_folder(const std::filesystem::path& folder) {
  struct stat status {};
  checked(stat(folder.c_str(), &status), "use the folder " + folder.string());
  if (geteuid() != 0 || !others_can_write(status)) return;
  // The top of a new tmpfs is like /tmp without anybody having meant that.
  if (is_roots_and_sticky(status) && lies_in_a_closed_folder(folder)) return;
  throw Error(Error::Code::Invalid, formatted("other users can write the folder {}, and could use that to run jobs as "
                                              "root; keep the database in one that only root can write",
                                              folder.string()));
}

}  // namespace

bool is_shared(const ServerOptions& options) { return geteuid() == 0 && !options.exit_when_idle; }

std::optional<std::string> risk_above(const std::string& database) {
  if (geteuid() != 0) return std::nullopt;
  for (const auto& [name, status] : folders_above(std::filesystem::path(database).parent_path())) {
    if (others_can_write(status) && !is_roots_and_sticky(status))
      return formatted("other users can write {}, and so could replace the database's folder and run jobs as root",
                       name);
  }
  return std::nullopt;
}

void protect_files(const std::string& database, const ServerOptions& options) {
  const auto group = options.audit_group.empty() ? std::nullopt : find_group(options.audit_group);
  if (!group && !options.audit_group.empty())
    throw Error(Error::Code::NotFound, formatted("--audit-group: this machine has no group {}", options.audit_group));

  const mode_t mode = group ? 0640 : own_file(database).st_mode & (is_shared(options) ? 0640U : 0644U);
  for (const std::string& path : {database, database + "-wal", database + "-shm"}) {
    const mode_t before = own_file(path).st_mode & 0777U;
    if (group)
      checked(chown(path.c_str(), static_cast<uid_t>(-1), *group),
              formatted("give {} to the group {}", path, options.audit_group));
    if (before != mode) checked(chmod(path.c_str(), mode), "protect " + path);
  }
  if (geteuid() == 0) checked(chmod(state_folder(database).c_str(), 0711), "open the folder of " + database);
}

}  // namespace api

std::string state_folder(const std::string& database) {
  const std::string file = resolved_path(database);
  if (std::filesystem::exists(file)) api::own_file(file);
  api::check_own_folder(std::filesystem::path(file).parent_path());
  std::string folder = StateFolder(file).path();
  if (mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) checked(-1, "create " + folder);
  api::own_file(folder);
  api::check_own_folder(folder);
  return folder;
}

}  // namespace berth
