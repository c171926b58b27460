#include <nlohmann/json.hpp>
#include <sstream>

#include "base/text.h"
#include "manifests/syntax.h"

namespace berth::manifests {
namespace {

/// Builds the tree as nlohmann's own parser would, but refuses repeated keys, keeps fractions as they were written,
/// and can tell on which line a path lies.
class TreeBuilder {
 public:
  TreeBuilder(const std::string& text, Path wanted) : text_(text), stream_(text), wanted_(std::move(wanted)) {}

  Json parse() {
    Json documents = Json::array();
    open_ = {&documents};
    while (stream_ >> std::ws && !stream_.eof()) Json::sax_parse(stream_, this, Json::input_format_t::json, false);
    return documents;
  }

  [[nodiscard]] int wanted_line() const { return line_at(wanted_offset_); }

  bool null() { return add(nullptr); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(std::int64_t value) { return add(value); }
  bool number_unsigned(std::uint64_t value) { return add(value); }
  bool number_float(double /*nearest*/, const std::string& text) { return add(text); }
  bool string(std::string& value) { return add(std::move(value)); }
  static bool binary(Json::binary_t& /*never in text*/) { return false; }
  bool start_object(std::size_t /*size*/) { return open(Json::object()); }
  bool start_array(std::size_t /*size*/) { return open(Json::array()); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool key(std::string& name) {
    const auto [place, is_new] = open_.back()->get_ref<Json::object_t&>().try_emplace(name);
    if (!is_new) fail(formatted("the key \"{}\" appears twice", name));
    slot_ = &place->second;
    if (!wanted_.empty()) follow(name);
    return true;
  }

  bool parse_error(std::size_t /*offset*/, const std::string& /*token*/, const Json::exception& error) {
    const std::string_view what = error.what();
    fail(std::string(what.substr(what.find(": ") + 2)));
  }

 private:
  std::streamoff offset() { return stream_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in); }

  [[nodiscard]] int line_at(std::streamoff offset) const {
    return 1 +
           static_cast<int>(std::count(text_.begin(), text_.begin() + std::max<std::streamoff>(offset - 1, 0), '\n'));
  }

  [[noreturn]] void fail(std::string message) {
    throw SyntaxError{.line = line_at(offset()), .message = std::move(message)};
  }

  void follow(const std::string& step) {
    path_.resize(open_.size());
    path_.back() = step;
    if (std::ranges::mismatch(path_, wanted_).in1 == path_.end()) wanted_offset_ = offset();
  }

  bool add(Json value) {
    if (Json& parent = *open_.back(); parent.is_array()) {
      if (!wanted_.empty()) follow(cat(parent.size()));
      slot_ = &parent.emplace_back();
    }
    *slot_ = std::move(value);
    return true;
  }

  bool open(Json container) {
    if (open_.size() > deepest_nesting) fail(formatted("nested more than {} levels deep", deepest_nesting));
    add(std::move(container));
    open_.push_back(slot_);
    return true;
  }

  bool close() {
    open_.pop_back();
    return true;
  }

  const std::string& text_;
  std::istringstream stream_;
  std::vector<Json*> open_;
  Json* slot_ = nullptr;
  Path wanted_;
  Path path_;
  std::streamoff wanted_offset_ = 0;
};

}  // namespace

Json parse_json(const std::string& text) { return TreeBuilder(text, {}).parse(); }

int json_line(const std::string& text, const Path& path) {
  TreeBuilder builder(text, path);
  builder.parse();
  return builder.wanted_line();
}

}  // namespace berth::manifests
