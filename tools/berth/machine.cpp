#include <nlohmann/json.hpp>

#include "tools/berth/commands.h"
#include "tools/berth/output.h"

namespace berth::tools {
namespace {

class MachineCommand final : public Command {
 public:
  void declare(Flags& flags) override { flags.output(format_, "yaml"); }

  int run(Session& /*session*/) override {
    print_document(Json::parse(machine_site()), format_);
    return 0;
  }

 private:
  std::string format_ = "yaml";
};

}  // namespace

CommandPtr make_machine() { return std::make_unique<MachineCommand>(); }

}  // namespace berth::tools
