#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "base/lookup.h"
#include "base/text.h"
#include "manifests/syntax.h"

namespace berth::manifests {
namespace {

using YAML::anchor_t;
using YAML::Mark;

struct TooDeep : SyntaxError {};

int line_at(const Mark& mark) { return std::max(mark.line, 0) + 1; }

[[noreturn]] void fail(const Mark& where, std::string message) {
  throw SyntaxError{.line = line_at(where), .message = std::move(message)};
}

/// Only what prints as it was written gets a type. Anything else, such as `no` or `007`, is left to its reader.
Json typed(const std::string& text) {
  if (text == "true" || text == "false") return text == "true";
  const auto number = parse_integer(text);
  return number && cat(*number) == text ? Json(*number) : Json(text);
}

/// Builds the tree from yaml-cpp's events, within bounds, and can tell on which line a path lies.
class YamlBuilder final : YAML::EventHandler {
 public:
  explicit YamlBuilder(Path wanted = {}) : wanted_(std::move(wanted)) {}

  Json parse(std::string text) {
    // YAML takes a lone CR for the end of a line, and yaml-cpp does not.
    if (!contains(text, '\n') && !contains(text, '\0')) std::ranges::replace(text, '\r', '\n');
    // Aliases may repeat much of a text, but not without end.
    budget_ = 2'000'000 + 16 * text.size();
    open_.push_back({.is_wanted = true});
    std::istringstream stream(std::move(text));
    try {
      for (YAML::Parser parser(stream); parser.HandleNextDocument(*this);) continue;
    } catch (const YAML::Exception& error) {
      fail(error.mark, error.msg);
    }
    return std::move(open_.front().value.json);
  }

  [[nodiscard]] int wanted_line() const { return wanted_line_; }

 private:
  struct Value {
    Json json = Json::array();
    std::size_t cost = 0;
    std::size_t height = 1;
    bool is_merge_key = false;
  };

  /// A list or a map whose end has yet to come.
  struct Open {
    Value value;
    Mark mark;
    anchor_t anchor = YAML::NullAnchor;
    bool is_wanted = false;  ///< It lies on the wanted path.
    std::optional<std::string> key;
    bool merges = false;  ///< That key is `<<`.
    Mark key_mark;
    Json::array_t inherited;
  };

  void OnDocumentStart(const Mark& mark) override {
    // At a stray comma yaml-cpp finds empty documents for ever.
    if (std::exchange(document_offset_, mark.pos) == mark.pos) fail(mark, "a value cannot begin with this character");
    anchors_.clear();
  }

  void OnDocumentEnd() override {}
  void OnNull(const Mark& mark, anchor_t anchor) override {
    add(mark, anchor, {.json = nullptr, .cost = spend(mark, 8)});
  }

  void OnScalar(const Mark& mark, const std::string& tag, anchor_t anchor, const std::string& text) override {
    const bool is_plain = tag == "?";
    add(mark, anchor,
        {.json = is_plain ? typed(text) : Json(text),
         .cost = spend(mark, 8 + text.size()),
         .height = 1,
         .is_merge_key = is_plain && text == "<<"});
  }

  void OnAlias(const Mark& mark, anchor_t anchor) override {
    const Value* named = lookup(anchors_, anchor);
    if (!named) fail(mark, "an alias is nested in what it stands for");
    spend(mark, named->cost);
    add(mark, YAML::NullAnchor, *named);
  }

  void OnSequenceStart(const Mark& mark, const std::string& /*tag*/, anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(mark, anchor, Json::array());
  }

  void OnMapStart(const Mark& mark, const std::string& /*tag*/, anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(mark, anchor, Json::object());
  }

  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

  std::size_t spend(const Mark& mark, std::size_t cost) {
    if (cost > budget_) fail(mark, "aliases expand to more than 16 times the size of the file");
    budget_ -= cost;
    return cost;
  }

  void check_depth(const Mark& mark, std::size_t height) const {
    if (open_.size() + height - 1 > deepest_nesting)
      throw TooDeep{{.line = line_at(mark), .message = formatted("nested more than {} levels deep", deepest_nesting)}};
  }

  /// Whether the value that comes next lies on the wanted path.
  [[nodiscard]] bool next_is_wanted() const {
    const Open& parent = open_.back();
    if (!parent.is_wanted || open_.size() > wanted_.size()) return false;
    const std::string& step = wanted_[open_.size() - 1];
    return parent.value.json.is_array() ? step == cat(parent.value.json.size()) : step == parent.key;
  }

  void note_line(const Mark& mark) {
    if (next_is_wanted()) wanted_line_ = line_at(open_.back().key ? open_.back().key_mark : mark);
  }

  void open(const Mark& mark, anchor_t anchor, Json empty) {
    check_depth(mark, 1);
    note_line(mark);
    open_.push_back({.value = {.json = std::move(empty), .cost = spend(mark, 8)},
                     .mark = mark,
                     .anchor = anchor,
                     .is_wanted = next_is_wanted()});
  }

  void close() {
    Open done = std::move(open_.back());
    open_.pop_back();
    for (Json& map : done.inherited) done.value.json.get_ref<Json::object_t&>().merge(map.get_ref<Json::object_t&>());
    place(done.mark, done.anchor, std::move(done.value));
  }

  void add(const Mark& mark, anchor_t anchor, Value value) {
    check_depth(mark, value.height);
    note_line(mark);
    place(mark, anchor, std::move(value));
  }

  void place(const Mark& mark, anchor_t anchor, Value value) {
    if (anchor != YAML::NullAnchor) {
      spend(mark, value.cost);
      anchors_[anchor] = value;
    }
    Open& parent = open_.back();
    parent.value.cost += value.cost;
    parent.value.height = std::max(parent.value.height, value.height + 1);
    if (parent.value.json.is_array()) return parent.value.json.push_back(std::move(value.json));
    if (parent.key) return put_member(parent, std::move(value.json));
    if (value.json.is_null() || value.json.is_structured()) fail(mark, "a key must be text");
    parent.key = value.json.is_string() ? value.json.get<std::string>() : value.json.dump();
    parent.merges = value.is_merge_key;
    parent.key_mark = mark;
  }

  static void put_member(Open& map, Json value) {
    const std::string key = std::exchange(map.key, std::nullopt).value();
    if (!map.merges) {
      if (map.value.json.emplace(key, std::move(value)).second) return;
      fail(map.key_mark, formatted("the key \"{}\" appears twice", key));
    }
    for (Json& each : value.is_array() ? value : value = Json::array({value})) {
      if (!each.is_object()) fail(map.key_mark, "<< takes a map, or a list of maps");
      map.inherited.push_back(std::move(each));
    }
  }

  Path wanted_;
  int wanted_line_ = 1;
  std::size_t budget_ = 0;
  int document_offset_ = -1;
  std::vector<Open> open_;
  std::map<anchor_t, Value> anchors_;
};

/// yaml-cpp scans brackets to their end before it tells of the first, so the beginning of a long text is tried alone.
void check_depth_early(const std::string& text) {
  constexpr std::size_t beginning_bytes = 16384;
  try {
    if (text.size() > 4 * beginning_bytes) YamlBuilder().parse(text.substr(0, beginning_bytes));
  } catch (const TooDeep&) {
    throw;
  } catch (const SyntaxError&) {
    // It may be the cut that is at fault.
  }
}

}  // namespace

Json parse_yaml(const std::string& text) {
  check_depth_early(text);
  return YamlBuilder().parse(text);
}

int yaml_line(const std::string& text, const Path& path) {
  YamlBuilder builder(path);
  builder.parse(text);
  return builder.wanted_line();
}

}  // namespace berth::manifests
