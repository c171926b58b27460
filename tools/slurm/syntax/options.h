#pragma once

// Options as getopt_long reads them, from a table: bundled letters, values in every spelling, and abbreviations.

#include <span>
#include <string>
#include <vector>

#include "base/lookup.h"
#include "tools/slurm/syntax/refusal.h"

namespace berth::slurm {

using Words = std::vector<std::string>;

struct OptionSpec {
  enum class Takes : std::uint8_t { Nothing, Value, OptionalValue };

  std::string_view name;
  char letter = 0;
  Takes takes = Takes::Nothing;
};

class Options {
 public:
  enum class Operands : std::uint8_t {
    EndTheOptions,  ///< As with a script or a command, which has options of its own.
    Anywhere,
  };

  /// Throws Refusal. With `unknown`, an option that the table lacks is put there, and passed over.
  static Options parse(std::span<const OptionSpec> table, const Words& words, Operands operands,
                       Words* unknown = nullptr);

  [[nodiscard]] bool has(std::string_view name) const { return values_.contains(name); }
  /// The last that was given; empty if none was.
  [[nodiscard]] std::string text(std::string_view name) const;
  /// Of all that were given, cut at each comma.
  [[nodiscard]] Words list(std::string_view name) const;
  [[nodiscard]] Words names() const;

  /// --X and --no-X undo each other.
  void set(std::string_view name, std::string value);
  void erase(std::string_view name) { values_.erase(std::string(name)); }

  Words operands;

 private:
  ByName<Words> values_;
};

/// Splits at blanks outside of quotes, up to a #. Nothing is expanded. Throws Refusal if a quote is not closed.
Words directive_words(std::string_view line);

}  // namespace berth::slurm
