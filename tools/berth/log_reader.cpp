#include "tools/berth/log_reader.h"

#include <algorithm>
#include <fstream>
#include <iostream>
#include <utility>

#include "engine/model/text.h"
#include "executors/local/pod_folder.h"

namespace berth::tools {

void LogReader::follow(const std::vector<PodRecord>& pods) {
  const auto differs = [&](auto member) {
    return std::ranges::any_of(pods, [&](const PodRecord& pod) { return pod.id.*member != pods.front().id.*member; });
  };
  const bool several_sets = differs(&PodId::pod_set);
  alone_ = !several_sets && !differs(&PodId::rank) && !with_prefix_;
  for (const PodRecord& pod : pods) {
    const local::PodFolder folder(pods_folder_, pod.id);
    const std::string prefix =
        with_prefix_ ? cat("[", several_sets ? pod.id.pod_set + "/" : "", pod.id.rank, "] ") : "";
    const std::array fresh{Log{folder.output(), false, prefix}, Log{folder.errors(), true, prefix}};
    for (Log& log : logs_.try_emplace(pod.id, fresh).first->second) log.ended = !pod.ended_at.empty();
  }
}

void LogReader::copy(bool to_the_end) {
  for (auto& [id, logs] : logs_) {
    for (Log& log : logs) {
      if (!log.done) copy(log, to_the_end || log.ended);
      log.done = log.ended;
    }
  }
}

void LogReader::copy(Log& log, bool to_the_end) const {
  constexpr std::size_t longest_line = std::size_t{1} << 20U;
  std::ostream& out = log.is_errors ? std::cerr : std::cout;
  std::ifstream file(log.path, std::ios::binary);
  file.seekg(log.offset);
  std::string& text = log.unfinished_line;
  for (std::array<char, 65536> block; file.read(block.data(), block.size()).gcount() > 0;) {
    log.offset += file.gcount();
    text.append(block.data(), static_cast<std::size_t>(file.gcount()));
    std::string lines;
    std::size_t start = 0;
    for (auto end = text.find('\n'); end != std::string::npos; end = text.find('\n', start)) {
      lines.append(log.prefix).append(text, start, end + 1 - start);
      start = end + 1;
    }
    out << lines;
    text.erase(0, start);
    if (alone_ || text.size() > longest_line) out << std::exchange(text, "");
  }
  if (to_the_end && !text.empty()) out << log.prefix << std::exchange(text, "") << '\n';
  out.flush();
}

}  // namespace berth::tools
