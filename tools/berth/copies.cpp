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
    const std::string file = session.file_to_read();
    backup(file, copy_);
    std::cout << copy_ << " is written and verified against damage\n";
    if (const auto key = StateFolder(resolved_path(file)).sealing_key(); access(key.c_str(), F_OK) == 0) {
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
  void declare(Flags& flags) override {
    flags.add("file", file_, "A database (default: this site's)");
    flags.add("--print-head", prints_head_, "Print only one line that stands for the whole record, to keep elsewhere");
    flags.add("--head", heads_, "Also prove that the record goes on from such a line");
  }

  int run(Session& session) override {
    if (heads_.size() > 1) throw UsageError("--head: give only the newest, which vouches for those before it");
    const std::string head = heads_.empty() ? "" : heads_.front();
    if (!heads_.empty() && trim(head).empty()) throw UsageError("--head: the line is empty");
    if (file_.empty()) file_ = session.file_to_read();
    const Verification result = verify_record(file_, head);
    std::ostream& findings = prints_head_ ? std::cerr : std::cout;
    for (const std::string& remark : result.remarks) findings << "note: " << printable(remark) << '\n';
    for (const std::string& fault : result.faults) findings << printable(fault) << '\n';
    if (prints_head_ && !result.head.empty()) std::cout << result.head << '\n';
    if (!result.faults.empty()) throw Error(Error::Code::Invalid, file_ + " has faults");
    if (!prints_head_) std::cout << file_ << (head.empty() ? " is sound\n" : " is sound, and goes on from that head\n");
    return 0;
  }

 private:
  std::string file_;
  bool prints_head_ = false;
  std::vector<std::string> heads_;
};

}  // namespace

CommandPtr make_backup() { return std::make_unique<BackupCommand>(); }
CommandPtr make_verify() { return std::make_unique<VerifyCommand>(); }

}  // namespace berth::tools
