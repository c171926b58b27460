#include "executors/pod/gpu_meter.h"

#include "base/lookup.h"
#include "base/text.h"
#include "executors/pod/processes.h"

namespace berth::pod {

GpuMeter::GpuMeter(std::vector<std::string> gpu_ids, const std::string& path) : ids_(std::move(gpu_ids)) {
  Descriptor writing_end;
  std::tie(samples_, writing_end) = make_pipe();
  const Program asker{.command = {"/bin/sh", "-c",
                                  "while nvidia-smi --query-gpu=index,uuid,utilization.gpu,memory.used "
                                  "--format=csv,noheader,nounits; do sleep 5; done"}};
  start_program(asker, {{"PATH", path}},
                {.output = {writing_end.get(), STDERR_FILENO}, .user = std::nullopt, .limits = {}});
}

void GpuMeter::update(PodUse& use) {
  std::array<char, 4096> block;
  const ssize_t count = read(samples_.get(), block.data(), block.size());
  if (count <= 0) {
    samples_ = Descriptor();
    return;
  }
  std::vector<std::string> lines = split(unread_.append(block.data(), static_cast<std::size_t>(count)), '\n');
  unread_ = lines.back();
  lines.pop_back();
  for (const std::string& line : lines) take_sample(line, use);
}

void GpuMeter::take_sample(std::string_view line, PodUse& use) {
  const auto fields = split(line, ',');
  const auto is_it = [&](const std::string& id) { return trim(fields[0]) == id || trim(fields[1]).starts_with(id); };
  if (fields.size() != 4 || std::ranges::none_of(ids_, is_it)) return;
  // Either can be "[N/A]".
  if (const auto percent = parse_integer(trim(fields[2]))) {
    percent_sum_ += static_cast<double>(*percent);
    use.gpu_utilisation = percent_sum_ / ++count_ / 100;
  }
  if (const auto mib = parse_integer(trim(fields[3]))) {
    memory_mib_[fields[0]] = *mib;
    std::int64_t together = 0;
    for (const auto& [gpu, each] : memory_mib_) together += each;
    use.gpu_memory_bytes = std::max(use.gpu_memory_bytes.value_or(0), together << 20U);
  }
}

}  // namespace berth::pod
