#include <iostream>
#include <nlohmann/json.hpp>

#include "base/public_json.h"
#include "tools/berth/array_summary.h"
#include "tools/berth/commands.h"
#include "tools/berth/dry_run.h"
#include "tools/berth/output.h"

namespace berth::tools {
namespace {

class WhyCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.add("name", name_, "A workload", Flags::Need::Required);
    flags.output(format_, "words");
  }

  int run(Session& session) override {
    const auto found = find_workloads(session, name_);
    if (found.empty()) throw Error(Error::Code::NotFound, name_ + " names no task");
    const bool is_one = found.size() == 1 && !is_array(found, session.workload_name(name_).name);
    const Explanation why = is_one ? session.reader().why(found.front().name) : explain_array(session.reader(), found);
    if (format_.empty()) {
      std::cout << explanation_text(name_, why);
    } else {
      print_document(to_tree(why), format_);
    }
    return 0;
  }

 private:
  std::string name_;
  std::string format_;
};

}  // namespace

CommandPtr make_why() { return std::make_unique<WhyCommand>(); }

}  // namespace berth::tools
