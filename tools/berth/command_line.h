#pragma once

// How a command declares its flags, from which its help and its manual page follow.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/enum_names.h"
#include "tools/berth/usage_error.h"

namespace CLI {
class App;
}

namespace berth::tools {

/// Declares the flags of one command. It keeps CLI11, which is slow to compile, out of the commands' files.
/// A name without a dash is a positional argument.
class Flags {
 public:
  /// CLI11 compares each flag with all before it, which for `run` takes longer than the request. So a long flag can
  /// wait until declare_those_in() finds it typed.
  enum class Declare : std::uint8_t { All, WhenTyped };
  explicit Flags(CLI::App& app, Declare when = Declare::All) : app_(&app), when_(when) {}
  void declare_those_in(const std::vector<std::string>& words);

  enum class Need : std::uint8_t { Optional, Required };

  void add(const std::string& names, std::string& value, const std::string& help, Need need = Need::Optional);
  void add(const std::string& names, std::vector<std::string>& values, const std::string& help,
           Need need = Need::Optional);
  void add(const std::string& names, std::optional<int>& value, const std::string& help, int least);
  void add(const std::string& names, bool& on, const std::string& help);
  /// `--NAME` and `--no-NAME`, of which the last counts.
  void add_either(const std::string& name, std::optional<bool>& value, const std::string& help_on,
                  const std::string& help_off);
  void choice(const std::string& names, std::string& value, const std::vector<std::string>& words,
              const std::string& help, Need need = Need::Optional);

  /// One of an enum's names, or with `spell` of what that makes of them.
  template <class Enum>
  void choice(const std::string& names, std::optional<Enum>& value, const std::string& help, Need need = Need::Optional,
              std::string (*spell)(std::string_view) = nullptr, Enum first = {}) {
    std::vector<std::string> words;
    std::vector<Enum> values;
    for (const Enum each : all_values<Enum>()) {
      if (each < first) continue;
      words.push_back(spell ? spell(name_of(each)) : std::string(name_of(each)));
      values.push_back(each);
    }
    choose(names, words, help, need, [&value, values](std::size_t index) { value = values[index]; });
  }
  /// `-o json|yaml`. `otherwise` says what is printed without it.
  void output(std::string& format, const std::string& otherwise);

  /// `--dry-run`, with `-o` for its result.
  void dry_run(bool& on, std::string& format);

  /// Takes everything after `--`, or from the first argument that is no flag and none of so many positional ones,
  /// exactly as it was typed.
  void rest(std::vector<std::string>& words, int after_operands = 0);
  [[nodiscard]] int operands_before_rest() const { return operands_before_rest_; }
  [[nodiscard]] std::vector<std::string>* rest_target() const { return rest_; }

 private:
  void choose(const std::string& names, const std::vector<std::string>& words, const std::string& help, Need need,
              const std::function<void(std::size_t)>& take);

  void declare(const std::string& names, Need need, std::function<void()> add_to_app);

  CLI::App* app_;
  Declare when_;
  std::vector<std::pair<std::string, std::function<void()>>> not_typed_yet_;
  std::vector<std::string>* rest_ = nullptr;
  int operands_before_rest_ = 0;
};

class Session;

/// One subcommand. An instance holds the values of its flags.
class Command {
 public:
  Command() = default;
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;
  virtual ~Command() = default;

  virtual void declare(Flags& flags) = 0;

  /// Called if the words after the flags do not follow `--`. Returns flags to put before those that were typed.
  virtual std::vector<std::string> implied_flags() { return {}; }

  /// Returns the exit status.
  virtual int run(Session& session) = 0;
};

struct CommandEntry {
  std::string_view name;
  std::string_view group;
  std::string_view help;
  std::function<std::unique_ptr<Command>()> make;
};

const std::vector<CommandEntry>& all_commands();

/// Parses the words as if they were all that was typed. Throws UsageError.
void parse_flags(const std::function<void(Flags&)>& declare, std::vector<std::string> words);

struct FlagHelp {
  std::string names;  ///< With the kind of its value, as in "-n, --namespace NAME".
  std::string help;
};

/// The arguments and flags of a command; for null, the global ones.
std::vector<FlagHelp> flags_of(const CommandEntry* entry);

/// Parses the arguments and runs the command that they name. Returns the exit status.
int run_command_line(std::vector<std::string> arguments);

}  // namespace berth::tools
