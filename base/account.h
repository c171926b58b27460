#pragma once

// The machine's users. A static binary cannot load the modules through which libc sees those of a directory, so these
// ask getent and id.

#include <sys/wait.h>

#include <cstdio>
#include <optional>
#include <sstream>
#include <vector>

#include "base/descriptor.h"
#include "base/text.h"

namespace berth::base {

struct Account {
  std::string name;
  uid_t uid = 0;
  gid_t gid = 0;
  std::string home;
  std::string shell = "/bin/sh";
};

inline std::string shell_quoted(std::string_view text) {
  std::string quoted = "'";
  for (const char letter : text) quoted += letter == '\'' ? std::string_view("'\\''") : std::string_view(&letter, 1);
  return quoted + "'";
}

/// What `command` prints about the name, cut at each separator; nothing if it fails. Throws if no process can be had,
/// or no answer comes within 10 s, neither of which must be taken for an unknown name.
inline std::vector<std::string> ask_about(const std::string& command, const std::string& name, char separator) {
  const std::string line =
      formatted("export PATH=/usr/bin:/bin; exec timeout -s KILL 10 {} -- {} 2>/dev/null", command, shell_quoted(name));
  std::FILE* output = popen(line.c_str(), "re");
  checked(output ? 0 : -1, "look up " + name);
  std::istringstream text(read_all(fileno(output), "what is known of " + name));
  std::vector<std::string> parts;
  for (std::string part; std::getline(text, part, separator);) parts.push_back(part);

  constexpr int could_not_fork = 125;
  const int status = pclose(output);
  if (!WIFEXITED(status) || WEXITSTATUS(status) == could_not_fork)
    throw Error(Error::Code::Unavailable, formatted("cannot look up {}: {} gave no answer", name, command));
  return status == 0 ? parts : std::vector<std::string>();
}

/// By name or by number. A number that has no entry is a user too, in the group 65534.
inline std::optional<Account> find_account(const std::string& user) {
  const auto number = [](const std::string& text) { return static_cast<uid_t>(std::stoul(text)); };
  const auto entry = ask_about("getent passwd", user, ':');
  if (entry.size() >= 7) {
    const std::string shell = entry[6].substr(0, entry[6].find('\n'));
    return Account{.name = entry[0],
                   .uid = number(entry[2]),
                   .gid = number(entry[3]),
                   .home = entry[5],
                   .shell = shell.empty() ? Account().shell : shell};
  }
  const bool is_number =
      !user.empty() && user.size() <= 10 && user.find_first_not_of("0123456789") == std::string::npos;
  return is_number && std::stoul(user) < static_cast<uid_t>(-1)
             ? std::optional(Account{.name = user, .uid = number(user), .gid = 65534, .home = "/"})
             : std::nullopt;
}

inline std::string user_name(uid_t uid) { return find_account(std::to_string(uid)).value().name; }

inline std::vector<gid_t> groups_of(const Account& account) {
  std::vector<gid_t> groups{account.gid};
  for (const std::string& group : ask_about("id -Gz", account.name, '\0'))
    groups.push_back(static_cast<gid_t>(std::stoul(group)));
  return groups;
}

inline std::optional<gid_t> find_group(const std::string& name) {
  const auto entry = ask_about("getent group", name, ':');
  return entry.size() >= 3 ? std::optional(static_cast<gid_t>(std::stoul(entry[2]))) : std::nullopt;
}

}  // namespace berth::base

namespace berth {
using namespace base;
}
