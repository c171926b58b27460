#include "tools/berth/terminal.h"

#include <sys/ioctl.h>
#include <termios.h>

#include <atomic>

#include "base/descriptor.h"
#include "tools/berth/output.h"
#include "tools/berth/session.h"

namespace berth::tools {
namespace {

termios terminal_as_found;
std::atomic<bool> is_terminal_raw = false;

}  // namespace

void make_terminal_raw() {
  if (is_terminal_raw || tcgetattr(STDIN_FILENO, &terminal_as_found) != 0) return;
  [[maybe_unused]] static const bool is_registered =
      std::atexit(restore_terminal) == 0 && std::at_quick_exit(restore_terminal) == 0;
  termios raw = terminal_as_found;
  cfmakeraw(&raw);
  is_terminal_raw = true;
  tcsetattr(STDIN_FILENO, TCSANOW, &raw);
}

void restore_terminal() {
  if (is_terminal_raw.exchange(false)) tcsetattr(STDIN_FILENO, TCSANOW, &terminal_as_found);
}

TerminalSize terminal_size() {
  winsize size{};
  const bool is_known = ioctl(STDIN_FILENO, TIOCGWINSZ, &size) == 0 || ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0;
  return is_known && size.ws_row > 0 ? TerminalSize{.rows = size.ws_row, .columns = size.ws_col} : TerminalSize();
}

void attend_here(bool has_input, bool has_terminal, StepOptions& options) {
  options.input = has_input ? STDIN_FILENO : -1;
  options.size = terminal_size();
  if (has_terminal && !variable("TERM").empty()) options.environment.emplace("TERM", variable("TERM"));
  options.write = [](StepStream stream, std::string_view bytes) {
    return write_all(stream == StepStream::Errors ? STDERR_FILENO : STDOUT_FILENO, bytes);
  };
  // While the step is out of reach, Ctrl-C has to work here.
  options.on_contact = [is_raw = has_input && has_terminal](bool is_reached) {
    is_reached&& is_raw ? make_terminal_raw() : restore_terminal();
    if (!is_reached && isatty(STDERR_FILENO) != 0)
      print_warnings({"the pod is out of reach for now, and runs on; Ctrl-C leaves it"});
  };
}

}  // namespace berth::tools
