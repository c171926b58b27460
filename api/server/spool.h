#pragma once

// Keeps a long answer out of memory, without keeping its transaction open for as long as the client takes to read.

#include "api/server/routes.h"
#include "base/descriptor.h"

namespace berth::api {

/// The body of an answer, as it is written. What is past a mebibyte goes to a file that has no name.
class Spool {
 public:
  void add(std::string_view bytes);
  [[nodiscard]] std::uint64_t size() const { return spooled_ + latest_.size(); }

  /// `start` goes before all that was added.
  Reply reply(const std::string& content_type, std::string start = "");

 private:
  void write_out();

  std::shared_ptr<Descriptor> file_;
  std::uint64_t spooled_ = 0;
  std::string latest_;
};

/// An answer that is a list of values, or one text, in the form that the request asks for.
class LongAnswer {
 public:
  explicit LongAnswer(const http::Request& request);

  void add_item(const Json& item);
  Reply as_list();

  /// Each piece must be whole characters.
  void add_text(std::string_view piece);
  Reply as_text();

 private:
  bool is_packed_;
  Spool spool_;
  std::uint64_t items_ = 0;
};

}  // namespace berth::api
