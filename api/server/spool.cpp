#include "api/server/spool.h"

#include <fcntl.h>

#include "api/client/wire.h"
#include "base/descriptor.h"

namespace berth::api {
namespace {

constexpr std::size_t most_in_memory = std::size_t{1} << 20U;

/// How MessagePack begins an array or a text.
std::string packed_head(unsigned char mark, std::uint64_t length) {
  if (length > UINT32_MAX) throw Error(Error::Code::Invalid, "the answer would be larger than 4 GiB; ask for less");
  std::string head(1, static_cast<char>(mark));
  for (const unsigned shift : {24U, 16U, 8U, 0U}) head += static_cast<char>(length >> shift);
  return head;
}

}  // namespace

void Spool::add(std::string_view bytes) {
  latest_ += bytes;
  if (latest_.size() >= most_in_memory) write_out();
}

void Spool::write_out() {
  const std::string folder = std::filesystem::temp_directory_path();
  const std::string task = "keep a long answer in " + folder;
  if (!file_) {
    const int file = checked(open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600), task);
    file_ = std::make_shared<Descriptor>(file);
  }
  for (std::string_view rest = latest_; !rest.empty();)
    rest.remove_prefix(static_cast<std::size_t>(checked(write(file_->get(), rest.data(), rest.size()), task)));
  spooled_ += latest_.size();
  latest_.clear();
}

Reply Spool::reply(const std::string& content_type, std::string start) {
  if (!file_) return {text_response(start + latest_, content_type)};
  write_out();
  const auto next = [file = file_, size = spooled_, sent = std::uint64_t{0}, start = std::move(start)](
                        SiteStore& /*store*/, const Caller& /*caller*/) mutable -> Feed::Part {
    std::string part(std::min<std::uint64_t>(size - sent, most_in_memory), '\0');
    const auto count =
        checked(pread(file->get(), part.data(), part.size(), static_cast<off_t>(sent)), "read an answer");
    part.resize(static_cast<std::size_t>(count));
    sent += part.size();
    return {.text = std::exchange(start, "") + part, .is_last = sent == size, .has_more = true};
  };
  return {.response = text_response("", content_type), .feed = std::make_shared<Feed>(Feed{next})};
}

LongAnswer::LongAnswer(const http::Request& request) : is_packed_(is_packed(request)) {}

void LongAnswer::add_item(const Json& item) {
  std::string bytes = is_packed_ ? "" : cat(items_ == 0 ? "" : ",", json_text(item));
  if (is_packed_) Json::to_msgpack(item, bytes);
  spool_.add(bytes);
  ++items_;
}

Reply LongAnswer::as_list() {
  if (is_packed_) return spool_.reply(packed_type, packed_head(0xdd, items_));
  spool_.add("]\n");
  return spool_.reply("application/json", "[");
}

void LongAnswer::add_text(std::string_view piece) {
  if (is_packed_) return spool_.add(piece);
  const std::string quoted = json_text(Json(piece));
  spool_.add(std::string_view(quoted).substr(1, quoted.size() - 2));
}

Reply LongAnswer::as_text() {
  if (is_packed_) return spool_.reply(packed_type, packed_head(0xdb, spool_.size()));
  spool_.add("\"\n");
  return spool_.reply("application/json", "\"");
}

}  // namespace berth::api
