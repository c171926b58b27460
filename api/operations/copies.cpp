// verify() and backup().

#include <berth/database.h>
#include <sys/stat.h>

#include "api/transaction/site_store.h"
#include "base/descriptor.h"
#include "storage/chain_check.h"
#include "storage/verify.h"

namespace berth {
namespace {

void check_exists(const std::string& database) {
  std::error_code unreadable;
  if (std::filesystem::file_size(database, unreadable) == 0 || unreadable) {
    throw Error(Error::Code::NotFound,
                formatted("{}: {}", database, unreadable ? unreadable.message() : "the file is empty"));
  }
}

void sync_file(const std::string& path) {
  checked(fsync(Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC)).get()), "write " + path);
}

std::vector<std::string> find_damage(const std::string& database) {
  api::SiteStore store(database);
  return store.read([&] { return storage::find_faults(store.sql(), store.definitions()); });
}

/// Removed when it goes out of scope, unless it has been renamed.
struct Draft {
  explicit Draft(const std::string& beside) : path(beside + ".partial-XXXXXX") {
    const Descriptor made(checked(mkostemp(path.data(), O_CLOEXEC), "write " + beside));
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() { unlink(path.c_str()); }

  std::string path;
};

}  // namespace

Verification verify_record(const std::string& database, const std::string& head) {
  check_exists(database);
  api::SiteStore store(database);
  return store.read([&] {
    Verification result = storage::check_chain(store.sql(), head);
    const auto damage = storage::find_faults(store.sql(), store.definitions());
    result.faults.insert(result.faults.begin(), damage.begin(), damage.end());
    return result;
  });
}

std::vector<std::string> verify(const std::string& database) { return verify_record(database, "").faults; }

void backup(const std::string& database, const std::string& copy) {
  check_exists(database);
  // An old log beside the copy would be replayed into it.
  for (const std::string& path : {copy, copy + "-wal"}) {
    if (std::filesystem::exists(path)) throw Error(Error::Code::Conflict, path + " exists already");
  }
  const Draft draft(std::filesystem::absolute(copy));
  try {
    storage::Store(database).sql().copy_into(draft.path);
  } catch (const storage::Failure& error) {
    throw Error(Error::Code::Unavailable, formatted("cannot copy {} to {}: {}", database, copy, error.what()));
  }
  if (const auto faults = find_damage(draft.path); !faults.empty()) {
    throw Error(Error::Code::Unavailable, formatted("no copy was kept, because {} has faults: {}", database,
                                                    some_of(faults, std::ssize(faults))));
  }
  sync_file(draft.path);
  checked(rename(draft.path.c_str(), copy.c_str()), "write " + copy);
  sync_file(std::filesystem::absolute(copy).parent_path());
}

}  // namespace berth
