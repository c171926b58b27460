#include "api/server/file_modes.h"

#include <berth/account.h>
#include <sys/stat.h>

#include "engine/model/text.h"
#include "storage/store.h"

namespace berth {
namespace api {
namespace {

struct stat own_file(const std::string& path) {
  struct stat status {};
  checked(lstat(path.c_str(), &status), "use " + path);
  if (geteuid() == 0 && status.st_uid != 0) {
    throw Error(Error::Code::Invalid, cat(path, " belongs to ", user_name(status.st_uid),
                                          ", who could use it to run jobs as root; serve as that user, or chown it"));
  }
  return status;
}

}  // namespace

bool is_shared(const ServerOptions& options) { return geteuid() == 0 && !options.exit_when_idle; }

void protect_files(const std::string& database, const ServerOptions& options) {
  const auto group = options.audit_group.empty() ? std::nullopt : find_group(options.audit_group);
  if (!group && !options.audit_group.empty())
    throw Error(Error::Code::NotFound, cat("--audit-group: this machine has no group ", options.audit_group));

  const mode_t mode = group ? 0640 : own_file(database).st_mode & (is_shared(options) ? 0640U : 0644U);
  for (const std::string& path : {database, database + "-wal", database + "-shm"}) {
    const mode_t before = own_file(path).st_mode & 0777U;
    if (group)
      checked(chown(path.c_str(), static_cast<uid_t>(-1), *group),
              cat("give ", path, " to the group ", options.audit_group));
    if (before != mode) checked(chmod(path.c_str(), mode), "protect " + path);
  }
  if (geteuid() == 0) checked(chmod(state_folder(database).c_str(), 0711), "open the folder of " + database);
}

}  // namespace api

std::string state_folder(const std::string& database) {
  const std::string file = storage::resolve(database);
  if (std::filesystem::exists(file)) api::own_file(file);
  std::string folder = file + ".d";
  if (mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) checked(-1, "create " + folder);
  api::own_file(folder);
  return folder;
}

}  // namespace berth
