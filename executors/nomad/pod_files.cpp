#include "executors/nomad/pod_files.h"
#include "base/log_notices.h"

#include <fstream>

#include "base/described_json.h"
#include "base/descriptor.h"
#include "executors/pod/notices.h"

namespace berth::nomad {
namespace {

/// No object if the file is missing or cut short.
Json read_record(const std::filesystem::path& path) { return Json::parse(std::ifstream(path), nullptr, false); }

}  // namespace

void PodFiles::write_file(const std::string& name, std::string_view text, int flags) const {
  std::error_code ignored;
  std::filesystem::create_directories(folder_, ignored);
  const Descriptor file(open((folder_ / name).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0600));
  std::ignore = write(file.get(), text.data(), text.size());
}

std::int64_t PodFiles::log_size(const std::string& stream) const {
  std::error_code missing;
  const auto size = std::filesystem::file_size(folder_ / stream, missing);
  return missing ? 0 : static_cast<std::int64_t>(size);
}

void PodFiles::append_to_log(const std::string& stream, std::string_view text) const {
  write_file(stream, text, O_APPEND);
}

bool PodFiles::tells_of_memory() const { return !last_notice(folder_, {pod::memory_notice_start}).empty(); }

void PodFiles::record(const Registration& registration) const {
  write_file("registration", Json{{"user", registration.user}, {"errorFile", registration.error_file}}.dump(), O_TRUNC);
}

void PodFiles::record(const PodEvent& end) const {
  const Json record{{"lost", end.kind == PodEvent::Kind::Lost},
                    {"at", end.at.time_since_epoch().count()},
                    {"exitCode", to_tree(end.exit_code)},
                    {"outOfMemory", end.out_of_memory},
                    {"mayHaveFinished", end.may_have_finished}};
  write_file("end", record.dump(), O_TRUNC | O_DSYNC);
}

std::optional<PodFiles::Registration> PodFiles::registration() const {
  const auto record = read_record(folder_ / "registration");
  return record.is_object()
             ? std::optional(Registration{.user = record.at("user"), .error_file = record.at("errorFile")})
             : std::nullopt;
}

std::optional<PodEvent> PodFiles::end() const {
  using Clock = std::chrono::system_clock;
  const auto record = read_record(folder_ / "end");
  if (!record.is_object()) return std::nullopt;
  return PodEvent{.id = pod_,
                  .kind = record.at("lost") ? PodEvent::Kind::Lost : PodEvent::Kind::Exited,
                  .at = Clock::time_point(Clock::duration(record.at("at").get<Clock::rep>())),
                  .exit_code = from_tree<std::optional<int>>(record.at("exitCode")),
                  .out_of_memory = record.at("outOfMemory"),
                  .may_have_finished = record.at("mayHaveFinished")};
}

}  // namespace berth::nomad
