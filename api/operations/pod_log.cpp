#include "api/operations/pod_log.h"

#include "base/lookup.h"
#include "base/state_folder.h"

namespace berth::api {
namespace {

void add_turn(std::size_t stream, std::string_view text, LogBatch& batch) {
  if (text.empty()) return;
  while (batch.turns.empty() || (batch.turns.size() - 1) % 2 != stream) batch.turns.push_back(0);
  batch.turns.back() += std::ssize(text);
  (stream == 0 ? batch.output : batch.errors) += text;
}

/// Takes whole lines, so that those of different pods never mix. Returns how many bytes that was.
std::size_t add_lines(std::size_t stream, std::string_view text, const PodLog::Style& style, bool takes_part,
                      LogBatch& batch) {
  if (!style.is_alone && !takes_part) text = text.substr(0, text.rfind('\n') + 1);
  if (style.is_alone || text.empty()) {
    add_turn(stream, text, batch);
    return text.size();
  }
  for (const std::string& line : split(text.substr(0, text.size() - (text.ends_with('\n') ? 1 : 0)), '\n'))
    add_turn(stream, cat(style.prefix, line, '\n'), batch);
  return text.size();
}

}  // namespace

PodLog::File::File(const std::filesystem::path& given)
    : descriptor(open(given.c_str(), O_RDONLY | O_CLOEXEC)), path(given) {
  if (descriptor || errno != ENOENT)
    size = checked(lseek(checked(descriptor.get(), "read " + path), 0, SEEK_END), "read " + path);
}

std::string PodLog::File::read(std::int64_t from, std::int64_t to) const {
  std::string text(static_cast<std::size_t>(std::max<std::int64_t>(0, std::min(to, size) - from)), '\0');
  if (!text.empty())
    text.resize(
        static_cast<std::size_t>(checked(pread(descriptor.get(), text.data(), text.size(), from), "read " + path)));
  return text;
}

PodLog::PodLog(const std::filesystem::path& folder, Streams streams)
    : logs_{File(streams == Streams::Errors ? "" : folder / output_log),
            File(streams == Streams::Output ? "" : folder / error_log)},
      order_(streams == Streams::Both ? folder / order_log : "") {}

void PodLog::end_at(const Position& end) {
  for (const std::size_t stream : {0U, 1U})
    logs_.at(stream).size = std::min(logs_.at(stream).size, end.logs.at(stream));
  order_.size = std::min(order_.size, end.order);
}

PodLog::Position PodLog::end() const {
  return {.logs = {logs_[0].size, logs_[1].size}, .order = order_.size - order_.size % order_record_bytes};
}

/// After the last record, the ends of the logs.
LogSizes PodLog::sizes_at(std::int64_t order_offset) const {
  const std::string record = order_.read(order_offset, order_offset + order_record_bytes);
  return std::ssize(record) == order_record_bytes ? read_order_record(record.data())
                                                  : LogSizes{logs_[0].size, logs_[1].size};
}

bool PodLog::copy(const Style& style, std::size_t most_bytes, Position& position, LogBatch& into) const {
  constexpr int most_turns = 20'000;
  const auto most = static_cast<std::int64_t>(most_bytes);
  for (int turns = 0; into.output.size() + into.errors.size() < most_bytes && turns < most_turns; ++turns) {
    const bool is_last_turn = position.order + order_record_bytes > order_.size;
    const LogSizes sizes = sizes_at(position.order);
    for (std::size_t stream = 0; stream < logs_.size(); ++stream) {
      std::int64_t& offset = position.logs.at(stream);
      const std::string text = logs_.at(stream).read(offset, std::min(sizes.at(stream), offset + most));
      const bool is_cut = std::ssize(text) == most;
      const bool takes_part =
          is_cut ? !contains(text, '\n') : is_last_turn && (style.has_ended || style.takes_last_line);
      offset += static_cast<std::int64_t>(add_lines(stream, text, style, takes_part, into));
      if (is_cut) return true;
      // The copy of a log from another machine may lag behind that of the order.
      if (sizes.at(stream) > logs_.at(stream).size && !style.has_ended) return false;
    }
    if (is_last_turn) return false;
    position.order += order_record_bytes;
  }
  return true;
}

std::int64_t PodLog::start_of_lines(std::size_t stream, std::int64_t from, std::int64_t to, std::int64_t& lines) const {
  constexpr std::int64_t block_bytes = 65536;
  while (to > from && lines > 0) {
    // With the byte before, since a line begins after a line break, or where the log does.
    const std::int64_t first = std::max(from, to - block_bytes);
    const std::string text =
        first == 0 ? '\n' + logs_.at(stream).read(0, to - 1) : logs_.at(stream).read(first - 1, to - 1);
    for (auto i = std::ssize(text); i-- > 0;) {
      if (text[static_cast<std::size_t>(i)] == '\n' && --lines == 0) return first + i;
    }
    to = first;
  }
  return to;
}

PodLog::Position PodLog::start_of_last(std::int64_t& lines) const {
  Position position = end();
  for (; lines > 0; position.order -= order_record_bytes) {
    const LogSizes before = position.order > 0 ? sizes_at(position.order - order_record_bytes) : LogSizes{};
    for (const std::size_t stream : {1U, 0U})
      position.logs.at(stream) =
          start_of_lines(stream, std::max<std::int64_t>(0, before.at(stream)), position.logs.at(stream), lines);
    if (lines == 0 || position.order == 0) break;
  }
  return position;
}

/// `from` itself if none begins soon.
std::int64_t PodLog::next_line(std::size_t stream, std::int64_t from, std::int64_t to) const {
  constexpr std::int64_t most_bytes = 8192;
  const auto found = logs_.at(stream).read(from, std::min(to, from + most_bytes)).find_first_of("\n\r");
  return found == std::string::npos ? from : from + static_cast<std::int64_t>(found) + 1;
}

PodLog::Position PodLog::start_of_last_bytes(std::int64_t bytes) const {
  constexpr int most_turns = 5000;
  Position position = end();
  for (int turns = 1;; ++turns, position.order -= order_record_bytes) {
    const LogSizes before = position.order > 0 ? sizes_at(position.order - order_record_bytes) : LogSizes{};
    for (const std::size_t stream : {1U, 0U}) {
      std::int64_t& offset = position.logs.at(stream);
      const std::int64_t length = offset - std::clamp<std::int64_t>(before.at(stream), 0, offset);
      offset = length > bytes ? next_line(stream, offset - bytes, offset) : offset - length;
      bytes -= length;
      if (bytes < 0) return position;
    }
    if (position.order == 0 || turns == most_turns) return position;
  }
}

}  // namespace berth::api
