#include "executors/pod/environment_file.h"

#include <sys/stat.h>

#include <sstream>

#include "base/descriptor.h"
#include "base/text.h"

namespace berth::pod {
namespace {

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t")));
  return text.substr(0, text.find_last_not_of(" \t\r") + 1);
}

std::string_view without(std::string_view prefix, std::string_view text) {
  return text.substr(text.starts_with(prefix) ? prefix.size() : 0);
}

std::string_view unquoted(std::string_view value) {
  const bool in_quotes = value.size() >= 2 && value.front() == value.back() && (value[0] == '"' || value[0] == '\'');
  return in_quotes ? value.substr(1, value.size() - 2) : value;
}

}  // namespace

Environment read_environment_file(const std::string& path) {
  const Descriptor source(checked(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC), "read " + path));
  struct stat status {};
  if (fstat(source.get(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > 1 << 20) {
    throw Error(Error::Code::Invalid, path + " is not a plain file of at most 1 MiB");
  }
  const std::string all = read_all(source.get(), path);
  if (all.find('\0') != std::string::npos)
    throw Error(Error::Code::Invalid, path + " is not UTF-8 text; if it is UTF-16, save it as UTF-8");
  const char line_end = all.find('\n') == std::string::npos ? '\r' : '\n';
  std::istringstream file(all);
  Environment environment;
  int number = 0;
  for (std::string text; std::getline(file, text, line_end);) {
    ++number;
    const std::string_view line = without("export ", trimmed(without("\xEF\xBB\xBF", text)));
    if (line.empty() || line.starts_with('#')) continue;
    const auto equals = line.find('=');
    if (equals == 0 || equals == std::string_view::npos) {
      throw Error(Error::Code::Invalid, formatted("{}:{}: expected NAME=VALUE", path, number));
    }
    environment[std::string(trimmed(line.substr(0, equals)))] = unquoted(trimmed(line.substr(equals + 1)));
  }
  return environment;
}

}  // namespace berth::pod
