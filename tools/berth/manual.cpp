#include <iostream>

#include "base/text.h"
#include "tools/berth/commands.h"

namespace berth::tools {
namespace {

constexpr const char* page_opening = R"roff(.SH NAME
berth \- a batch scheduler in one binary and one SQLite file
.SH SYNOPSIS
.B berth
.RI [ flags ] " command " [ arguments ]
.SH DESCRIPTION
berth queues jobs by quota, places gangs on close nodes, runs them, and keeps a record that
.BR sqlite3 (1)
can audit.
On one machine there is nothing to set up:
.B berth run \-\- echo hello
.PP
The whole manual is in
.IR /usr/share/doc/berth .
.SH GLOBAL FLAGS
)roff";

constexpr const char* page_closing = R"roff(.SH EXIT STATUS
0 for success, 1 for a refusal, 2 for bad usage.
.B run
and
.B wait
exit with the status of the first pod that failed, 124 after a time limit, and 130 when cancelled.
.SH FILES
.TP
.I /run/berth/socket
The machine's server, which is used if no flag or variable names a site.
.TP
.I ~/.local/state/berth/berth.db
The database that is used otherwise.
)roff";

std::string roff(std::string_view text) { return "\\&" + join(split(join(split(text, '\\'), "\\e"), '-'), "\\-"); }

void print_flags(const CommandEntry* entry) {
  for (const auto& [names, help] : flags_of(entry))
    std::cout << ".TP\n\\fB" << roff(names) << "\\fR\n" << roff(help) << '\n';
}

class ManualCommand final : public Command {
 public:
  void declare(Flags& /*flags*/) override {}

  int run(Session& /*session*/) override {
    std::cout << R"(.TH BERTH 1 "" "berth )" << version() << "\"\n.ad l\n.nh\n" << page_opening;
    print_flags(nullptr);
    std::cout << ".SH COMMANDS\n";
    for (const CommandEntry& entry : all_commands()) {
      std::cout << ".SS berth " << entry.name << '\n' << roff(entry.help) << ".\n";
      print_flags(&entry);
    }
    std::cout << page_closing;
    return 0;
  }
};

}  // namespace

CommandPtr make_manual() { return std::make_unique<ManualCommand>(); }

}  // namespace berth::tools
