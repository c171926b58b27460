#include "executors/pod/identity.h"

#include <grp.h>

#include "base/text.h"

namespace berth::pod {

Identity::Identity(const std::string& user) {
  if (geteuid() != 0) {
    throw Error(Error::Code::Forbidden,
                formatted("this job is {}'s, and a server that is not root runs only its own user's", user));
  }
  const auto found = find_account(user);
  if (!found) throw Error(Error::Code::NotFound, "this machine has no user " + user);
  account_ = *found;
  groups_ = groups_of(account_);
}

void Identity::lend(const std::function<void()>& work) const {
  struct Restorer {
    ~Restorer() {
      if (seteuid(0) != 0 || setegid(getgid()) != 0) std::abort();
    }
  };
  const std::string what = "act as " + account_.name;
  const Restorer restorer;
  checked(setgroups(groups_.size(), groups_.data()), what);
  checked(setegid(account_.gid), what);
  checked(seteuid(account_.uid), what);
  work();
}

bool Identity::assume() const {
  const uid_t uid = account_.uid;
  const gid_t gid = account_.gid;
  return setgroups(groups_.size(), groups_.data()) == 0 && setresgid(gid, gid, gid) == 0 &&
         setresuid(uid, uid, uid) == 0;
}

void Identity::give(const std::string& path) const {
  checked(lchown(path.c_str(), account_.uid, account_.gid), formatted("give {} to {}", path, account_.name));
}

void Identity::give(int descriptor) const {
  checked(fchown(descriptor, account_.uid, account_.gid), "give a pipe to " + account_.name);
}

}  // namespace berth::pod
