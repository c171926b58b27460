#include "base/step_frames.h"

#include <sys/socket.h>

#include <boost/endian/conversion.hpp>
#include <cmath>

#include "base/described_json.h"

namespace berth {

BOOST_DESCRIBE_STRUCT(TerminalSize, (), (rows, columns))
BOOST_DESCRIBE_STRUCT(StepCommand, (), (words, terminal))
BOOST_DESCRIBE_STRUCT(StepSetting, (),
                      (environment, directory, size, has_input, has_run, replaces_environment, kills_leftovers))

namespace {

// The header has the kind, the stream, the number and the length of the rest.
constexpr std::size_t number_at = 2;
constexpr std::size_t length_at = 10;
constexpr std::size_t header_bytes = 14;
constexpr std::size_t longest_frame_bytes = std::size_t{2} << 20U;

// Not JSON, since a variable need not be UTF-8.
std::string packed_tree(const Json& tree) {
  std::string bytes;
  Json::to_msgpack(tree, bytes);
  return bytes;
}

}  // namespace

std::string pack(const StepCommand& command) { return packed_tree(to_tree(command)); }
std::string pack(const StepSetting& setting) { return packed_tree(to_tree(setting)); }

std::optional<std::pair<StepCommand, StepSetting>> unpack(const Frame& open, const Frame& attach) {
  if (open.kind != Frame::Kind::Open || attach.kind != Frame::Kind::Attach) return std::nullopt;
  try {
    return std::pair(from_tree<StepCommand>(Json::from_msgpack(open.bytes)),
                     from_tree<StepSetting>(Json::from_msgpack(attach.bytes)));
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

std::string Frame::encoded() const {
  std::array<unsigned char, header_bytes> header{static_cast<unsigned char>(kind), static_cast<unsigned char>(stream)};
  boost::endian::store_big_s64(&header[number_at], number);
  boost::endian::store_big_u32(&header[length_at], static_cast<std::uint32_t>(bytes.size()));
  return std::string(header.begin(), header.end()) + bytes;
}

std::optional<Frame> FrameReader::next() {
  if (unread_.size() < header_bytes) return std::nullopt;
  const auto* header = reinterpret_cast<const unsigned char*>(unread_.data());
  const std::size_t length = boost::endian::load_big_u32(header + length_at);
  is_broken_ = length > longest_frame_bytes || header[1] > static_cast<unsigned char>(StepStream::Errors);
  if (is_broken_ || unread_.size() < header_bytes + length) return std::nullopt;
  Frame frame{.kind = static_cast<Frame::Kind>(header[0]),
              .stream = static_cast<StepStream>(header[1]),
              .number = boost::endian::load_big_s64(header + number_at),
              .bytes = unread_.substr(header_bytes, length)};
  unread_.erase(0, header_bytes + length);
  return frame;
}

std::optional<Frame> FrameSocket::receive() {
  for (std::array<char, 65536> block; socket_;) {
    if (auto frame = reader_.next()) return frame;
    const ssize_t count = reader_.is_broken() ? 0 : recv(socket_.get(), block.data(), block.size(), MSG_DONTWAIT);
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) break;
    if (count > 0) reader_.add({block.data(), static_cast<std::size_t>(count)});
    if (count <= 0) *this = FrameSocket();
  }
  return std::nullopt;
}

void FrameSocket::send(const Frame& frame) {
  if (socket_) unsent_ += frame.encoded();
}

void FrameSocket::flush() {
  const ssize_t count =
      unsent_.empty() ? 0 : ::send(socket_.get(), unsent_.data(), unsent_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  // If the other end has gone, its last frames are still to be received.
  unsent_.erase(0, count >= 0                          ? static_cast<std::size_t>(count)
                   : errno == EAGAIN || errno == EINTR ? 0
                                                       : unsent_.size());
}

std::string pack(const PodUse& used) {
  return formatted("{} {}", std::llround(used.cpu_seconds.value_or(0) * 1e6), used.peak_memory_bytes.value_or(0));
}

PodUse unpack_use(const Frame& exit) {
  const auto parts = split(exit.bytes, ' ');
  const auto microseconds = parse_integer(parts.front());
  if (parts.size() != 2 || !microseconds) return {};
  return {.cpu_seconds = static_cast<double>(*microseconds) / 1e6, .peak_memory_bytes = parse_integer(parts.back())};
}

}  // namespace berth
