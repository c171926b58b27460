#include "base/pod_meters.h"

#include <fstream>

#include "base/descriptor.h"
#include "base/public_json.h"

namespace berth {

BOOST_DESCRIBE_STRUCT(PodMeters, (), (cpu_file, memory_file, known))

PodMeters PodMeters::load(const std::filesystem::path& pod_folder) {
  const Json saved = Json::parse(std::ifstream(pod_folder / "meters"), nullptr, false);
  return saved.is_object() ? from_tree<PodMeters>(saved) : PodMeters();
}

void PodMeters::save(const std::filesystem::path& pod_folder) const {
  const Descriptor file(open((pod_folder / "meters").c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  const std::string text = json_text(to_tree(*this));
  std::ignore = write(file.get(), text.data(), text.size());
}

PodUse PodMeters::read() const {
  PodUse use = known;
  const bool in_microseconds = cpu_file.ends_with("cpu.stat");
  if (const auto time = read_counter(cpu_file, in_microseconds ? "usage_usec" : ""))
    use.cpu_seconds = static_cast<double>(*time) / (in_microseconds ? 1e6 : 1e9);
  if (const auto peak = read_counter(memory_file)) use.peak_memory_bytes = peak;
  return use;
}

std::optional<std::int64_t> read_counter(const std::filesystem::path& file, std::string_view key) {
  std::ifstream words(file);
  std::string word;
  while (word != key && words >> word) continue;
  return words >> word ? parse_integer(word) : std::nullopt;
}

}  // namespace berth
