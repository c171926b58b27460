#include "tools/slurm/syntax/configuration.h"

#include <filesystem>
#include <utility>

#include "base/text.h"

namespace berth::slurm {
namespace {

using Lines = std::vector<ConfigurationLine>;

/// Blanks may stand around an equals sign.
ConfigurationLine line_of(const Words& words, const std::string& where) {
  ConfigurationLine line{.where = where};
  for (auto word = words.begin(); word != words.end(); ++word) {
    std::string text = *word;
    if (!contains(text, '=') && word + 1 != words.end() && word[1].starts_with('=')) text += *++word;
    if (text.ends_with('=') && word + 1 != words.end() && !contains(word[1], '=')) text += *++word;
    const auto equals = text.find('=');
    if (equals == std::string::npos || equals == 0)
      throw Refusal(formatted("{}: {} is not of the form Key=Value", where, text));
    line.settings.emplace_back(text.substr(0, equals), text.substr(equals + 1));
  }
  line.kind = lowercase(line.settings.front().first);
  return line;
}

Words words_on(const std::string& text, const std::string& where) {
  try {
    return directive_words(text);
  } catch (const Refusal& refusal) {
    throw Refusal(formatted("{}: {}", where, refusal.what()));
  }
}

void read_into(Lines& lines, const std::string& path, const std::function<std::string(const std::string&)>& read,
               int depth) {
  if (depth > 8) throw Refusal(path + " is included too deeply");
  std::string text;
  int number = 0;
  Words raw_lines = lines_in(read(path));
  // The last may ask to be continued.
  raw_lines.emplace_back();
  for (const std::string& raw : raw_lines) {
    const std::string where = formatted("{}:{}", path, ++number);
    text += trim(std::string_view(raw).substr(0, raw.find('#')));
    if (text.ends_with('\\')) {
      text.pop_back();
      continue;
    }
    const Words words = words_on(std::exchange(text, ""), where);
    const bool includes = words.size() == 2 && lowercase(words[0]) == "include";
    if (includes)
      read_into(lines, std::filesystem::path(path).parent_path() / words[1], read, depth + 1);
    else if (!words.empty())
      lines.push_back(line_of(words, where));
  }
}

}  // namespace

std::string ConfigurationLine::take(std::string_view key) {
  std::string value;
  std::erase_if(settings, [&](const auto& setting) {
    if (lowercase(setting.first) == key) value = setting.second;
    return lowercase(setting.first) == key;
  });
  return value;
}

Lines read_configuration(const std::string& path, const std::function<std::string(const std::string&)>& read) {
  Lines all;
  read_into(all, path, read, 0);
  Lines lines;
  ByName<ConfigurationLine> defaults;
  for (ConfigurationLine& line : all) {
    const bool is_default = uppercase(line.settings.front().second) == "DEFAULT" && line.kind.ends_with("name");
    auto& inherited = defaults[line.kind].settings;
    if (is_default) inherited.insert(inherited.end(), line.settings.begin() + 1, line.settings.end());
    if (is_default) continue;
    line.settings.insert(line.settings.begin(), inherited.begin(), inherited.end());
    lines.push_back(std::move(line));
  }
  return lines;
}

}  // namespace berth::slurm
