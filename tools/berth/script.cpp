#include "tools/berth/script.h"

#include <filesystem>
#include <fstream>

#include "base/descriptor.h"
#include "base/lookup.h"
#include "base/text.h"
#include "tools/berth/files.h"
#include "tools/berth/usage_error.h"
#include "tools/slurm/syntax/translation.h"

namespace berth::tools {
namespace {

constexpr std::uintmax_t largest_script_bytes = std::uintmax_t{128} * 1024;

/// Splits at blanks outside of quotes, up to a word that begins a comment. Nothing is expanded.
std::vector<std::string> berth_words(std::string_view line, const std::string& where) {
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

/// What a line gets wrong by itself is found here, where its place is known.
void check_alone(const std::vector<std::string>& words) {
  slurm::Words unknown;
  slurm::Options options = slurm::parse_job_options(slurm::Asker::Sbatch, words, &unknown);
  if (!options.operands.empty()) throw slurm::Refusal(formatted("{} is not a flag", options.operands.front()));
  options.erase("time");
  const Inventory empty;
  slurm::translate(options,
                   {.inventory = [&](bool) -> const Inventory& { return empty; },
                    .names_of = [](const std::string& name) { return slurm::Words{name}; },
                    .now = wall_time()},
                   slurm::Strictness::AsSubmit);
}

void read_slurms_lines(const std::string& path, Script& script) {
  std::string where = path + ":";
  try {
    slurm::Words words;
    for (const slurm::Directive& directive : slurm::directives_in(script.text)) {
      where = formatted("{}:{}: #SBATCH: ", path, directive.line);
      check_alone(directive.words);
      std::ranges::copy(directive.words, std::back_inserter(words));
    }
    if (!words.empty()) script.slurms = slurm::parse_job_options(slurm::Asker::Sbatch, words, &script.warnings);
  } catch (const slurm::Refusal& refusal) {
    throw UsageError(where + refusal.what());
  }
  for (std::string& name : script.warnings) name = formatted("#SBATCH {} is ignored", name);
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
  auto lines = lines_in(text);
  for (std::string& line : lines) line.resize(line.size() - (line.ends_with('\r') ? 1 : 0));

  Script script{.text = join(lines, "\n")};
  if (script.text.empty()) throw Error(Error::Code::Invalid, path + " is empty");
  // As in Slurm, directives count only before the first command.
  for (std::size_t i = 0; i < lines.size() && (trim(lines[i]).empty() || trim(lines[i]).starts_with('#')); ++i) {
    const std::string_view line = lines[i];
    const std::string_view tag = line.substr(0, line.find_first_of(" \t"));
    if (tag != "#BERTH") continue;
    const std::string where = formatted("{}:{}", path, i + 1);
    script.directives.push_back({.where = where, .flags = berth_words(line.substr(tag.size()), where)});
    std::ranges::copy(script.directives.back().flags, std::back_inserter(script.flags));
  }
  read_slurms_lines(path, script);
  return script;
}

}  // namespace berth::tools
