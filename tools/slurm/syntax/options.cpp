#include "tools/slurm/syntax/options.h"

#include "base/text.h"

namespace berth::slurm {
namespace {

using Takes = OptionSpec::Takes;

class OptionReader {
 public:
  OptionReader(std::span<const OptionSpec> table, const Words& words, Words* unknown)
      : table_(table), next_(words.begin()), end_(words.end()), unknown_(unknown) {}

  Options read(Options::Operands operands) {
    while (next_ != end_ && *next_ != "--") {
      const bool is_option = next_->size() > 1 && next_->starts_with('-');
      if (!is_option && operands == Options::Operands::EndTheOptions) break;
      const std::string& word = *next_++;
      if (!is_option) options_.operands.push_back(word);
      if (is_option) word.starts_with("--") ? read_long(word.substr(2)) : read_letters(word.substr(1));
    }
    options_.operands.insert(options_.operands.end(), next_ != end_ && *next_ == "--" ? next_ + 1 : next_, end_);
    return std::move(options_);
  }

 private:
  [[noreturn]] static void refuse(const std::string& why) { throw Refusal(why, unreadable_status); }

  [[nodiscard]] const OptionSpec* find_long(const std::string& name) const {
    if (const OptionSpec* exact = find_by(table_, &OptionSpec::name, name)) return exact;
    const auto begins_so = [&](const OptionSpec& spec) { return spec.name.starts_with(name); };
    const auto count = std::ranges::count_if(table_, begins_so);
    if (count > 1 && !unknown_) refuse(formatted("option '--{}' is ambiguous", name));
    return count == 1 ? &*std::ranges::find_if(table_, begins_so) : nullptr;
  }

  void pass_over(const std::string& shown, bool may_have_value) {
    if (!unknown_) refuse(formatted("unrecognized option '{}'", shown));
    unknown_->push_back(shown);
    if (may_have_value && next_ != end_ && !next_->starts_with('-')) ++next_;
  }

  void take(const OptionSpec& spec, std::optional<std::string> attached) {
    if (spec.takes == Takes::Value && !attached && next_ == end_)
      refuse(formatted("option '--{}' requires an argument", spec.name));
    if (spec.takes == Takes::Value && !attached) attached = *next_++;
    options_.set(spec.name, attached.value_or(""));
  }

  void read_long(const std::string& text) {
    const auto equals = text.find('=');
    const auto attached = equals == std::string::npos ? std::nullopt : std::optional(text.substr(equals + 1));
    const OptionSpec* spec = find_long(text.substr(0, equals));
    if (!spec) return pass_over("--" + text.substr(0, equals), !attached);
    if (attached && spec->takes == Takes::Nothing)
      refuse(formatted("option '--{}' doesn't allow an argument", spec->name));
    take(*spec, attached);
  }

  void read_letters(const std::string& text) {
    for (std::size_t i = 0; i < text.size(); ++i) {
      const OptionSpec* spec = text[i] == 0 ? nullptr : find_by(table_, &OptionSpec::letter, text[i]);
      const bool is_last = i + 1 == text.size();
      if (!spec) return pass_over(cat('-', text[i]), is_last);
      if (spec->takes != Takes::Nothing) return take(*spec, is_last ? std::nullopt : std::optional(text.substr(i + 1)));
      take(*spec, std::nullopt);
    }
  }

  std::span<const OptionSpec> table_;
  Words::const_iterator next_;
  Words::const_iterator end_;
  Words* unknown_;
  Options options_;
};

}  // namespace

Options Options::parse(std::span<const OptionSpec> table, const Words& words, Operands operands, Words* unknown) {
  return OptionReader(table, words, unknown).read(operands);
}

std::string Options::text(std::string_view name) const {
  const Words* given = lookup(values_, name);
  return given ? given->back() : "";
}

Words Options::list(std::string_view name) const {
  const Words* given = lookup(values_, name);
  Words items = given ? split(join(*given, ","), ',') : Words();
  std::erase(items, "");
  return items;
}

Words Options::names() const {
  Words all;
  for (const auto& [name, values] : values_) all.push_back(name);
  return all;
}

void Options::set(std::string_view name, std::string value) {
  erase(name.starts_with("no-") ? std::string(name.substr(3)) : cat("no-", name));
  values_[std::string(name)].push_back(std::move(value));
}

Words directive_words(std::string_view line) {
  Words words;
  for (line = trim(line); !line.empty() && line[0] != '#'; line = trim(line)) {
    std::string& word = words.emplace_back();
    while (!line.empty() && !contains(std::string_view(" \t#"), line[0])) {
      const bool in_quotes = line[0] == '"' || line[0] == '\'';
      const bool is_escape = line[0] == '\\' && line.size() > 1;
      const auto last = in_quotes ? line.find(line[0], 1) : is_escape ? 1 : 0;
      if (last == std::string_view::npos) throw Refusal("a quote is not closed");
      word += in_quotes ? line.substr(1, last - 1) : line.substr(last, 1);
      line.remove_prefix(last + 1);
    }
  }
  return words;
}

}  // namespace berth::slurm
