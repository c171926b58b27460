#include "tools/berth/script.h"

#include <filesystem>
#include <fstream>

#include "base/descriptor.h"
#include "base/lookup.h"
#include "base/text.h"
#include "tools/berth/files.h"
#include "tools/berth/usage_error.h"

namespace berth::tools {
namespace {

constexpr std::uintmax_t largest_script_bytes = std::uintmax_t{128} * 1024;

/// Splits at blanks outside of quotes, up to a word that begins a comment. Nothing is expanded.
std::vector<std::string> directive_words(std::string_view line, const std::string& where) {
  std::vector<std::string> words;
  for (line = trim(line); !line.empty() && line[0] != '#'; line = trim(line)) {
    std::string& word = words.emplace_back();
    while (!line.empty() && line[0] != ' ' && line[0] != '\t') {
      const bool in_quotes = line[0] == '"' || line[0] == '\'';
      const auto last = in_quotes ? line.find(line[0], 1) : 0;
      if (last == std::string_view::npos) throw UsageError(where + ": a quote is not closed");
      word += in_quotes ? line.substr(1, last - 1) : line.substr(0, 1);
      line.remove_prefix(last + 1);
    }
  }
  return words;
}

std::vector<std::string> translated_alone(const std::vector<std::string>& words, const std::string& where) {
  Script alone;
  naming_place(where, [&] { translate_sbatch(words, alone); });
  return alone.flags;
}

bool is_program(const std::string& path) {
  std::array<char, 4> magic{};
  std::ifstream(path, std::ios::binary).read(magic.data(), magic.size());
  return std::string_view(magic.data(), magic.size()) == "\177ELF";
}

}  // namespace

std::optional<Script> read_script(const std::string& path) {
  std::error_code missing;
  if (!std::filesystem::is_regular_file(path, missing) || is_program(path)) return std::nullopt;
  if (std::filesystem::file_size(path) > largest_script_bytes) {
    throw Error(Error::Code::Invalid,
                formatted("{} is larger than 128 KiB; to run it without keeping a copy, put -- before it", path));
  }
  const std::string text = read_file(path);
  if (has_manifest_ending(path) && !text.starts_with("#!"))
    throw Error(Error::Code::Invalid, formatted("{} is a manifest, and no script; use: berth apply -f {}", path, path));
  return parse_script(path, text);
}

Script parse_script(const std::string& path, std::string_view text) {
  if (contains(text, '\0'))
    throw Error(Error::Code::Invalid, formatted("{} is not UTF-8 text; if it is UTF-16, save it as UTF-8", path));
  auto lines = split(without_byte_order_mark(text), contains(text, '\n') ? '\n' : '\r');
  for (std::string& line : lines) line.resize(line.size() - (line.ends_with('\r') ? 1 : 0));

  Script script{.text = join(lines, "\n")};
  if (script.text.empty()) throw Error(Error::Code::Invalid, path + " is empty");
  std::vector<std::string> own;
  std::vector<std::string> slurms;
  // As in Slurm, directives count only before the first command.
  for (std::size_t i = 0; i < lines.size() && (trim(lines[i]).empty() || trim(lines[i]).starts_with('#')); ++i) {
    const std::string_view line = lines[i];
    const std::string_view tag = line.substr(0, line.find_first_of(" \t"));
    if (tag != "#BERTH" && tag != "#SBATCH") continue;
    const std::string where = formatted("{}:{}", path, i + 1);
    const auto words = directive_words(line.substr(tag.size()), where);
    std::ranges::copy(words, std::back_inserter(tag == "#BERTH" ? own : slurms));
    script.directives.push_back({.where = where, .flags = tag == "#BERTH" ? words : translated_alone(words, where)});
  }
  translate_sbatch(slurms, script);
  script.flags.insert(script.flags.end(), own.begin(), own.end());
  return script;
}

std::optional<std::int64_t> clock_seconds(const std::string& text) {
  constexpr std::array<std::int64_t, 4> units{86400, 3600, 60, 1};
  const auto dash = text.find('-');
  auto parts = split(text.substr(dash + 1), ':');
  if (dash != std::string::npos) parts.insert(parts.begin(), text.substr(0, dash));
  std::size_t unit = dash != std::string::npos ? 0 : parts.size() == 3 ? 1 : 2;
  std::int64_t seconds = 0;
  for (const std::string& part : parts) {
    const auto number = parse_integer(part);
    if (!number || *number < 0 || *number > 1'000'000'000 || unit == units.size()) return std::nullopt;
    seconds += *number * units.at(unit++);
  }
  return seconds;
}

std::vector<int> parse_array(std::string text, std::optional<int>& limit) {
  const std::string fault =
      formatted("--array: {} is not a list of at most 1000000 indexes, such as 1-1000%50, 0-100:5 or 1,4,9", text);
  const auto number = [&](const std::string& digits, int least) {
    const std::int64_t value = parse_integer(digits).value_or(-1);
    if (value < least || value > 1'000'000'000) throw UsageError(fault);
    return static_cast<int>(value);
  };
  if (const auto percent = text.find('%'); percent != std::string::npos) {
    limit = number(text.substr(percent + 1), 1);
    text.resize(percent);
  }
  std::vector<int> indexes;
  for (const std::string& part : split(text, ',')) {
    const auto range_and_step = split(part, ':');
    const auto ends = split(range_and_step[0], '-');
    const int first = number(ends.front(), 0);
    const int last = number(ends.back(), first);
    const int step = range_and_step.size() > 1 ? number(range_and_step[1], 1) : 1;
    if (ends.size() > 2 || range_and_step.size() > 2 || std::ssize(indexes) + (last - first) / step >= 1'000'000)
      throw UsageError(fault);
    for (int index = first; index <= last; index += step) indexes.push_back(index);
  }
  return indexes;
}

}  // namespace berth::tools
