#include "executors/pod/pod_folder.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <sstream>

#include "base/public_json.h"
#include "base/text.h"
#include "executors/pod/launch_codec.h"
#include "executors/pod/shortage.h"

namespace berth::pod {
namespace {

using std::chrono::microseconds;

std::string now_text() {
  return std::to_string(std::chrono::floor<microseconds>(std::chrono::system_clock::now()).time_since_epoch().count());
}

void write_whole(const Descriptor& file, std::string_view text, const std::string& what) {
  const int number = checked(file.get(), what);
  while (!text.empty()) {
    const ssize_t count = checked(outwaiting_shortage([&] { return write(number, text.data(), text.size()); }), what);
    text.remove_prefix(static_cast<std::size_t>(count));
  }
}

Descriptor create_file(const std::filesystem::path& path, int flags, mode_t mode) {
  return Descriptor(
      outwaiting_shortage([&] { return open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | flags, mode); }));
}

/// Empty if it cannot be read. A shortage throws instead, since a pod that seems to have no status would run again.
std::istringstream record_text(const std::filesystem::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file && is_shortage(errno)) checked(-1, "read " + path.string());
  std::array<char, 512> text{};
  return std::istringstream(read(file.get(), text.data(), text.size() - 1) > 0 ? text.data() : "");
}

}  // namespace

Descriptor PodFolder::mark_started() const {
  const std::string what = "write " + record().string();
  Descriptor file = create_file(record(), O_EXCL, 0600);
  if (!file && errno == EEXIST) return file;
  write_whole(file, now_text() + "\n", what);
  struct flock whole {
    .l_type = F_WRLCK
  };
  fcntl(file.get(), F_SETLK, &whole);
  return file;
}

bool PodFolder::sync_start(const Descriptor& record) const {
  // The second takes the new folders above it along, through the journal or, in ext4 without one, by itself.
  return fdatasync(record.get()) == 0 &&
         fsync(Descriptor(open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)).get()) == 0;
}

BOOST_DESCRIBE_STRUCT(PodFolder::Exit, (), (machine_out_of_memory, interrupted, used))

void PodFolder::record_exit(const Descriptor& record, const Exit& exit) {
  write_whole(record,
              formatted("{} {} {} {}\n", now_text(), exit.code, exit.out_of_memory ? 1 : 0, to_tree(exit).dump()),
              "record the exit");
}

void PodFolder::record_share(const Launch& pod) const {
  const Descriptor file(open((path_ / "share").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  const std::string bytes = encode_share(pod);
  std::ignore = write(file.get(), bytes.data(), bytes.size());
}

Survey::Task PodFolder::share() const {
  const Descriptor file(open((path_ / "share").c_str(), O_RDONLY | O_CLOEXEC));
  return file ? decode_share(read_all(file.get(), path_ / "share")) : Survey::Task();
}

std::optional<pid_t> PodFolder::supervisor() const {
  struct flock holder {
    .l_type = F_WRLCK
  };
  const Descriptor file(open(record().c_str(), O_RDONLY | O_CLOEXEC));
  const bool is_held = fcntl(file.get(), F_GETLK, &holder) == 0 && holder.l_type != F_UNLCK && holder.l_pid > 0;
  return is_held ? std::optional(holder.l_pid) : std::nullopt;
}

bool PodFolder::was_started() const {
  std::error_code unreadable;
  return std::filesystem::exists(record(), unreadable) || unreadable;
}

std::optional<PodFolder::Time> PodFolder::started_at() const {
  std::int64_t at = 0;
  return record_text(record()) >> at ? std::optional(Time(microseconds(at))) : std::nullopt;
}

PodFolder::Time PodFolder::last_seen() const {
  Time latest = started_at().value_or(Time());
  std::error_code unreadable;
  for (const auto& file : std::filesystem::directory_iterator(path_, unreadable)) {
    const auto written = file.last_write_time(unreadable);
    if (!unreadable && file.is_regular_file(unreadable))
      latest = std::max(latest, std::chrono::file_clock::to_sys(written));
  }
  return latest;
}

std::optional<PodFolder::Exit> PodFolder::exit() const {
  std::istringstream file = record_text(record());
  std::int64_t started = 0;
  std::int64_t at = 0;
  int code = 0;
  bool out_of_memory = false;
  std::string rest;
  // Without its line's end, the record was cut short by a power cut.
  if (!std::getline(file >> started >> at >> code >> out_of_memory, rest) || file.eof()) return std::nullopt;
  const Json more = Json::parse(rest, nullptr, false);
  Exit exit = more.is_object() ? from_tree<Exit>(more) : Exit();
  exit.at = Time(microseconds(at));
  exit.code = code;
  exit.out_of_memory = out_of_memory;
  return exit;
}

int make_passage(const std::filesystem::path& path) {
  if (mkdir(path.c_str(), 0711) != 0) return errno == EEXIST ? 0 : -1;
  chmod(path.c_str(), 0711);
  return 1;
}

ScratchFolder::ScratchFolder(std::filesystem::path path, const PodFolder& logs) : path_(std::move(path)) {
  for (const auto& folder : {path_.parent_path().parent_path(), path_.parent_path(), path_})
    checked(outwaiting_shortage([&] { return make_passage(folder); }), "create " + folder.string());
  for (const auto& log : {logs.output(), logs.errors()})
    std::ignore = symlink(log.lexically_relative(path_).c_str(), (path_ / log.filename()).c_str());
}

std::string ScratchFolder::write_file(const std::string& name, const std::string& text) const {
  write_whole(create_file(path_ / name, 0, 0700), text, "write the pod's " + name);
  return path_ / name;
}

std::string ScratchFolder::make_folder(const std::string& name) const {
  std::string made = path_ / name;
  checked(outwaiting_shortage([&] { return mkdir(made.c_str(), 0700); }), "create " + made);
  return made;
}

}  // namespace berth::pod
