#include <iostream>
#include <nlohmann/json.hpp>

#include "tools/berth/commands.h"
#include "tools/berth/output.h"

namespace berth::tools {
namespace {

class WhyCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.add("name", name_, "A workload", Flags::Need::Required);
    flags.choice("-o,--output", format_, {"json", "yaml"}, "The format (default: words)");
  }

  int run(Session& session) override {
    const auto [state, reason, summary, details] = session.reader().why(session.workload_name(name_));
    if (!format_.empty()) {
      print_document({{"state", state}, {"reason", reason}, {"summary", summary}, {"details", details}}, format_);
      return 0;
    }
    std::cout << name_ << " is " << state << ": " << printable(summary) << '\n';
    for (const std::string& detail : details) std::cout << "  " << printable(detail) << '\n';
    return 0;
  }

 private:
  std::string name_;
  std::string format_;
};

}  // namespace

CommandPtr make_why() { return std::make_unique<WhyCommand>(); }

}  // namespace berth::tools
