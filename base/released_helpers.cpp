// The public headers of the helpers lead here. The real ones are in berth::base, so that the names do not clash.

#include <berth/account.h>
#include <berth/argument_vector.h>
#include <berth/descriptor.h>

#include "base/account.h"
#include "base/argument_vector.h"
#include "base/descriptor.h"

namespace berth {

berth::Descriptor& berth::Descriptor::operator=(berth::Descriptor&& other) noexcept {
  std::swap(number_, other.number_);
  return *this;
}
berth::Descriptor::~Descriptor() { const base::Descriptor closed(number_); }
int berth::Descriptor::release() { return std::exchange(number_, -1); }

void fail_system_call(const std::string& what) { base::checked(-1, what); }
std::string read_all(int descriptor, const std::string& name, std::size_t enough) {
  return base::read_all(descriptor, name, enough);
}
std::string read_file(const std::string& path) { return base::read_file(path); }

std::string shell_quoted(std::string_view text) { return base::shell_quoted(text); }
std::vector<std::string> ask_about(const std::string& command, const std::string& name, char separator) {
  return base::ask_about(command, name, separator);
}
std::optional<berth::Account> find_account(const std::string& user) {
  const auto found = base::find_account(user);
  return found ? std::optional(
                     berth::Account{.name = found->name, .uid = found->uid, .gid = found->gid, .home = found->home})
               : std::nullopt;
}
std::string user_name(uid_t uid) { return base::user_name(uid); }
std::vector<gid_t> groups_of(const berth::Account& account) {
  return base::groups_of({.name = account.name, .gid = account.gid});
}
std::optional<gid_t> find_group(const std::string& name) { return base::find_group(name); }

std::vector<char*> argument_vector(std::vector<std::string>& words) { return base::argument_vector(words); }

}  // namespace berth
