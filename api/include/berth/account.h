#pragma once

// Helpers that have nothing to do with scheduling. They stay for programs that use them; berth itself does not.

#include <sys/types.h>

#include <cstdio>
#include <optional>
#include <sstream>
#include <vector>

#include "berth/descriptor.h"

namespace berth {

struct Account {
  std::string name;
  uid_t uid = 0;
  gid_t gid = 0;
  std::string home;
};

std::string shell_quoted(std::string_view text);
std::vector<std::string> ask_about(const std::string& command, const std::string& name, char separator);
std::optional<Account> find_account(const std::string& user);
std::string user_name(uid_t uid);
std::vector<gid_t> groups_of(const Account& account);
std::optional<gid_t> find_group(const std::string& name);

}  // namespace berth
