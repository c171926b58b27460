#pragma once

// This process's own terminal, while a step's stands in for it.

#include <berth/steps.h>

namespace berth::tools {

/// Has every key, Ctrl-C too, read as a byte. Does nothing if stdin is no terminal.
void make_terminal_raw();
/// Also for the handler of a signal. Exiting does it too.
void restore_terminal();

TerminalSize terminal_size();

/// Joins a step to this process's stdin, if it has input, and gives it a terminal like this one, if it has one.
void attend_here(bool has_input, bool has_terminal, StepOptions& options);

}  // namespace berth::tools
