// backup and verify.

#include <unistd.h>

#include <iostream>

#include "base/state_folder.h"
#include "base/text.h"
#include "tools/berth/commands.h"
#include "tools/berth/output.h"

namespace berth::tools {
namespace {

class BackupCommand final : public Command {
 public:
  void declare(Flags& flags) override { flags.add("file", copy_, "A new file", Flags::Need::Required); }

  int run(Session& session) override {
    backup(session.needed_file(), copy_);
    std::cout << copy_ << " is written and verified\n";
    if (const auto key = StateFolder(resolved_path(session.needed_file())).sealing_key();
        access(key.c_str(), F_OK) == 0) {
      print_warnings({formatted(
          "the copy lacks the key {}; keep that too, since a job with --all-env is held without it", key.string())});
    }
    return 0;
  }

 private:
  std::string copy_;
};

class VerifyCommand final : public Command {
 public:
  void declare(Flags& flags) override { flags.add("file", file_, "A database (default: this site's)"); }

  int run(Session& session) override {
    if (file_.empty()) file_ = session.needed_file();
    const auto faults = verify(file_);
    for (const std::string& fault : faults) std::cout << printable(fault) << '\n';
    if (!faults.empty()) throw Error(Error::Code::Invalid, file_ + " has faults");
    std::cout << file_ << " is sound\n";
    return 0;
  }

 private:
  std::string file_;
};

}  // namespace

CommandPtr make_backup() { return std::make_unique<BackupCommand>(); }
CommandPtr make_verify() { return std::make_unique<VerifyCommand>(); }

}  // namespace berth::tools
