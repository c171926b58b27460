#include "tools/berth/command_line.h"

#include <CLI/CLI.hpp>

#include "base/lookup.h"
#include "base/names.h"
#include "base/text.h"
#include "tools/berth/session.h"

namespace berth::tools {
namespace {

constexpr int bad_usage = 2;

void declare_globals(CLI::App& app, Globals& globals) {
  const auto add = [&](const char* name, std::string& value, const char* type, const char* help) {
    app.add_option(name, value, help)->type_name(type)->group("Global flags")->take_last();
  };
  add("--db", globals.database, "FILE", "The database (BERTH_DB)");
  add("--server", globals.server, "URL",
      "unix:PATH or http[s]://HOST:PORT (BERTH_SERVER), with BERTH_TOKEN and BERTH_CACERT");
  add("--now", globals.now, "TIME", "Stop the clock at this time, for replays");
  add("-n,--namespace", globals.space, "NAME", "The namespace (default: default, or inside a job its own)");
}

/// Whether the word is a flag of this command that takes the next word as its value.
bool takes_next_word(const CLI::App& app, const std::string& word) {
  const CLI::Option* option = app.get_option_no_throw(word);
  return option && option->get_expected_min() > 0;
}

/// The first argument that is neither a flag nor a flag's value, after so many that are.
auto first_operand(const CLI::App& app, std::vector<std::string>& arguments, int skipped = 0) {
  auto word = arguments.begin();
  while (word != arguments.end() && *word != "--" && (word->starts_with('-') || skipped-- > 0)) {
    word += word->starts_with('-') && takes_next_word(app, *word) && word + 1 != arguments.end() ? 2 : 1;
  }
  return word;
}

/// Short flags can be joined, as in -ih.
bool may_ask_for_help(const std::string& word) {
  return word.starts_with("--") ? word.starts_with("--help") : word.starts_with('-') && contains(word, 'h');
}

std::optional<int> parse(CLI::App& app, std::vector<std::string> arguments) {
  std::ranges::reverse(arguments);
  try {
    app.parse(arguments);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    throw UsageError(error.what());
  }
}

int run_without_command(CLI::App& app, std::vector<std::string> arguments) {
  app.set_version_flag("--version", "berth " + version());
  for (const CommandEntry& entry : all_commands()) {
    app.add_subcommand(std::string(entry.name), std::string(entry.help))->group(std::string(entry.group));
  }
  if (const auto status = parse(app, std::move(arguments))) return *status;
  std::cerr << app.help();
  return bad_usage;
}

const CommandEntry& find_command(const std::string& name) {
  if (const CommandEntry* entry = find_by(all_commands(), &CommandEntry::name, name)) return *entry;
  std::vector<std::string_view> names;
  for (const CommandEntry& entry : all_commands()) names.push_back(entry.name);
  throw UsageError(formatted("there is no command {}{}", name, suggestion(name, names)));
}

}  // namespace

void Flags::declare(const std::string& names, Need need, std::function<void()> add_to_app) {
  const bool is_one_long_flag = names.starts_with("--") && !contains(names, ',');
  if (when_ == Declare::All || need == Need::Required || !is_one_long_flag) return add_to_app();
  not_typed_yet_.emplace_back(names, std::move(add_to_app));
}

void Flags::declare_those_in(const std::vector<std::string>& words) {
  std::erase_if(not_typed_yet_, [&words](const auto& flag) {
    const bool is_typed =
        std::ranges::any_of(words, [&flag](const auto& word) { return word.starts_with(flag.first); });
    if (is_typed) flag.second();
    return is_typed;
  });
}

void Flags::add(const std::string& names, std::string& value, const std::string& help, Need need) {
  declare(names, need,
          [=, this, &value] { app_->add_option(names, value, help)->required(need == Need::Required)->take_last(); });
}

void Flags::add(const std::string& names, std::vector<std::string>& values, const std::string& help, Need need) {
  declare(names, need, [=, this, &values] {
    CLI::Option* option = app_->add_option(names, values, help)->required(need == Need::Required);
    if (names.starts_with('-')) option->allow_extra_args(false);
  });
}

void Flags::add(const std::string& names, std::optional<int>& value, const std::string& help, int least) {
  const auto set = [&value, least, names](const std::string& text) {
    const auto number = parse_integer(text);
    if (!number || *number < least || *number > std::numeric_limits<int>::max()) {
      throw UsageError(formatted("{}: {} is not a whole number of at least {}", split(names, ',').back(), text, least));
    }
    value = static_cast<int>(*number);
  };
  app_->add_option_function<std::string>(names, set, help)->type_name("N")->take_last();
}

void Flags::add(const std::string& names, bool& on, const std::string& help) {
  declare(names, Need::Optional, [=, this, &on] { app_->add_flag(names, on, help); });
}

void Flags::choose(const std::string& names, const std::vector<std::string>& words, const std::string& help, Need need,
                   const std::function<void(std::size_t)>& take) {
  const auto set = [words, take](const std::string& word) {
    take(static_cast<std::size_t>(std::ranges::find(words, word) - words.begin()));
  };
  app_->add_option_function<std::string>(names, set, help)
      ->check(CLI::IsMember(words))
      ->required(need == Need::Required)
      ->take_last();
}

void Flags::choice(const std::string& names, std::string& value, const std::vector<std::string>& words,
                   const std::string& help, Need need) {
  choose(names, words, help, need, [&value, words](std::size_t index) { value = words[index]; });
}

void Flags::output(std::string& format, const std::string& otherwise) {
  choice("-o,--output", format, {"json", "yaml"}, formatted("The format (default: {})", otherwise));
}

void Flags::dry_run(bool& on, std::string& format) {
  declare_those_in({"--output"});
  const auto* taken = app_->get_option_no_throw("--output");
  CLI::Option* flag = app_->add_flag("--dry-run", on, "Say what would be admitted and evicted, and store nothing");
  app_->add_option(taken ? "--format" : "-o,--output,--format", format, "With --dry-run: the format (default: words)")
      ->check(CLI::IsMember({"json", "yaml"}))
      ->needs(flag);
}

void Flags::add_either(const std::string& name, std::optional<bool>& value, const std::string& help_on,
                       const std::string& help_off) {
  app_->add_flag_callback(
          "--" + name, [&value] { value = true; }, help_on)
      ->trigger_on_parse();
  app_->add_flag_callback(
          "--no-" + name, [&value] { value = false; }, help_off)
      ->trigger_on_parse();
}

void Flags::rest(std::vector<std::string>& words, int after_operands) {
  operands_before_rest_ = after_operands;
  rest_ = &words;
  app_->footer("The command follows the flags, or `--`, and is passed on exactly as typed.");
}

void parse_flags(const std::function<void(Flags&)>& declare, std::vector<std::string> words) {
  Globals globals;
  CLI::App app;
  app.set_help_flag();
  declare_globals(app, globals);
  Flags flags(app);
  declare(flags);
  parse(app, std::move(words));
}

std::vector<FlagHelp> flags_of(const CommandEntry* entry) {
  Globals globals;
  CLI::App app;
  app.set_help_flag();
  Flags flags(app);
  const auto command = entry ? entry->make() : nullptr;
  command ? command->declare(flags) : declare_globals(app, globals);
  std::vector<FlagHelp> all;
  for (const CLI::Option* option : app.get_options()) {
    const std::string names = join(split(option->get_name(true, true), ','), ", ");
    const std::string type = option->get_type_name();
    const std::string value = type.substr(type.find(':') + 1);
    const std::string shown = option->nonpositional() ? formatted("{} {}", names, value)
                                                      : formatted("<{}> {}", names, value == "TEXT" ? "" : value);
    all.push_back({.names = shown, .help = option->get_description()});
  }
  if (flags.rest_target()) all.push_back({.names = "[--] COMMAND [ARGUMENT]...", .help = "Passed on exactly as typed"});
  return all;
}

int run_command_line(std::vector<std::string> arguments) {
  Globals globals;
  CLI::App app("A batch scheduler in one binary and one SQLite file.", "berth");
  declare_globals(app, globals);
  const auto name = first_operand(app, arguments);
  if (name == arguments.end()) return run_without_command(app, std::move(arguments));
  if (*name == "help")
    return run_command_line(name + 1 == arguments.end() ? std::vector<std::string>{"--help"}
                                                        : std::vector<std::string>{name[1], "--help"});

  const CommandEntry& entry = find_command(*name);
  arguments.erase(name);
  app.name(formatted("berth {}", entry.name))->description(std::string(entry.help));
  const auto command = entry.make();
  Flags flags(app, std::ranges::any_of(arguments, may_ask_for_help) ? Flags::Declare::All : Flags::Declare::WhenTyped);
  command->declare(flags);
  flags.declare_those_in(arguments);
  if (std::vector<std::string>* rest_target = flags.rest_target()) {
    const auto rest = first_operand(app, arguments, flags.operands_before_rest());
    const bool after_dashes = rest != arguments.end() && *rest == "--";
    rest_target->assign(rest + (after_dashes ? 1 : 0), arguments.end());
    arguments.erase(rest, arguments.end());
    const auto implied = after_dashes ? std::vector<std::string>() : command->implied_flags();
    flags.declare_those_in(implied);
    arguments.insert(arguments.begin(), implied.begin(), implied.end());
  }
  if (const auto status = parse(app, std::move(arguments))) return *status;
  Session session(std::move(globals));
  return command->run(session);
}

}  // namespace berth::tools
