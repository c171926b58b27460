#include "tests/storage/faulty_disk.h"

#include <sqlite3.h>

#include <filesystem>
#include <fstream>

#include "base/descriptor.h"

namespace berth::testing {
namespace {

constexpr std::size_t sector_bytes = 512;

struct OpenFile {
  FaultyDisk::File* state = nullptr;
  const sqlite3_io_methods* real = nullptr;
  sqlite3_io_methods methods{};
};

// SQLite's callbacks carry no context.
FaultyDisk* disk = nullptr;
sqlite3_vfs* real_vfs = nullptr;
sqlite3_vfs faulty_vfs;
std::map<sqlite3_file*, OpenFile> open_files;

int faulty_write(sqlite3_file* file, const void* bytes, int count, sqlite3_int64 offset) {
  if (!disk->allows()) return SQLITE_FULL;
  const OpenFile& open = open_files.at(file);
  std::string_view rest(static_cast<const char*>(bytes), static_cast<std::size_t>(count));
  for (auto at = static_cast<std::size_t>(offset); !rest.empty();) {
    const std::string_view sector = rest.substr(0, sector_bytes - at % sector_bytes);
    open.state->unsynced.push_back({std::exchange(at, at + sector.size()), std::string(sector)});
    rest.remove_prefix(sector.size());
  }
  return open.real->xWrite(file, bytes, count, offset);
}

int faulty_truncate(sqlite3_file* file, sqlite3_int64 size) {
  if (!disk->allows()) return SQLITE_IOERR_TRUNCATE;
  open_files.at(file).state->unsynced.push_back({static_cast<std::size_t>(size)});
  return open_files.at(file).real->xTruncate(file, size);
}

int faulty_sync(sqlite3_file* file, int flags) {
  if (!disk->allows()) return SQLITE_IOERR_FSYNC;
  FaultyDisk::File& state = *open_files.at(file).state;
  state = {state.content([] { return true; })};
  return open_files.at(file).real->xSync(file, flags);
}

int faulty_open(sqlite3_vfs* /*self*/, const char* path, sqlite3_file* file, int flags, int* given_flags) {
  FaultyDisk::File* state = path ? &disk->file(path) : nullptr;
  const int result = real_vfs->xOpen(real_vfs, path, file, flags, given_flags);
  if (result != SQLITE_OK || !state) return result;
  OpenFile& open = open_files[file] = {state, file->pMethods, *file->pMethods};
  open.methods.xWrite = faulty_write;
  open.methods.xTruncate = faulty_truncate;
  open.methods.xSync = faulty_sync;
  file->pMethods = &open.methods;
  return result;
}

}  // namespace

FaultyDisk::FaultyDisk() {
  disk = this;
  real_vfs = sqlite3_vfs_find(nullptr);
  faulty_vfs = *real_vfs;
  faulty_vfs.zName = "faulty";
  faulty_vfs.xOpen = faulty_open;
  sqlite3_vfs_register(&faulty_vfs, 1);
}

FaultyDisk::~FaultyDisk() {
  sqlite3_vfs_unregister(&faulty_vfs);
  sqlite3_vfs_register(real_vfs, 1);
  open_files.clear();
}

FaultyDisk::File& FaultyDisk::file(const std::string& path) {
  const auto [place, is_new] = files_.try_emplace(path);
  if (is_new && std::filesystem::exists(path)) place->second.synced = read_file(path);
  return place->second;
}

std::string FaultyDisk::File::content(const std::function<bool()>& survives) const {
  std::string all = synced;
  for (const auto& [offset, bytes] : unsynced) {
    if (!survives()) continue;
    all.resize(bytes.empty() ? offset : std::max(all.size(), offset + bytes.size()));
    all.replace(offset, bytes.size(), bytes);
  }
  return all;
}

void FaultyDisk::cut_power(const std::string& database, const std::string& copy,
                           const std::function<bool()>& survives) const {
  for (const char* ending : {"", "-wal"})
    std::ofstream(copy + ending) << files_.at(database + ending).content(survives);
}

}  // namespace berth::testing
