#include <filesystem>
#include <iostream>

#include "tools/berth/commands.h"
#include "tools/berth/output.h"
#include "tools/slurm/commands.h"

namespace berth::slurm {
namespace {

using Main = int (*)(Context&, const Words&);

constexpr std::array<std::pair<std::string_view, Main>, 8> slurms_commands{{{"sacct", sacct},
                                                                            {"salloc", salloc},
                                                                            {"sbatch", sbatch},
                                                                            {"scancel", scancel},
                                                                            {"scontrol", scontrol},
                                                                            {"sinfo", sinfo},
                                                                            {"squeue", squeue},
                                                                            {"srun", srun}}};

Main find_slurms(std::string_view name) {
  const auto* found = find_by(slurms_commands, &std::pair<std::string_view, Main>::first, name);
  return found ? found->second : nullptr;
}

int link_commands(Context& /*context*/, const Words& words) {
  namespace fs = std::filesystem;
  if (words.size() != 1) throw tools::UsageError("give the folder for the links, as in: berth slurm link ~/bin");
  const fs::path folder = words.front();
  const fs::path program = fs::read_symlink(tools::own_program);
  for (const auto& [name, run] : slurms_commands) {
    const fs::path path = folder / name;
    std::error_code unreadable;
    const bool is_ours = fs::is_symlink(path) &&
                         (fs::equivalent(path, program, unreadable) || fs::read_symlink(path).filename() == "berth");
    if (fs::exists(fs::symlink_status(path)) && !is_ours)
      throw Refusal(formatted("{} exists, and is no link to berth; choose another folder", path.string()));
  }
  fs::create_directories(folder);
  for (const auto& [name, run] : slurms_commands) {
    fs::remove(folder / name);
    fs::create_symlink(program, folder / name);
    std::cout << (folder / name).string() << '\n';
  }
  return 0;
}

int print_options(Context& /*context*/, const Words& /*words*/) {
  std::cout << options_as_markdown();
  return 0;
}

int run_as(const std::string& name, Main run, tools::Session& session, const Words& words) {
  Context context(name, session);
  try {
    return run(context, words);
  } catch (const Refusal& refusal) {
    context.complain(refusal.what());
    const bool tells_apart = name == "sbatch" || name == "srun" || name == "salloc";
    return tells_apart ? refusal.status() : 1;
  } catch (const Error& error) {
    context.complain(cat(error.code() == Error::Code::Forbidden ? "Access/permission denied: " : "", error.what()));
    return 1;
  }
}

class SlurmCommand final : public tools::Command {
 public:
  void declare(tools::Flags& flags) override { flags.rest(words_); }

  int run(tools::Session& session) override {
    const std::string name = words_.empty() ? "" : words_.front();
    const Words rest(words_.begin() + (words_.empty() ? 0 : 1), words_.end());
    if (const Main slurms = find_slurms(name)) return run_as(name, slurms, session, rest);
    const ByName<Main> own{
        {"link", link_commands}, {"convert", convert}, {"options", print_options}, {"tasks", host_tasks}};
    if (const Main* found = lookup(own, name)) return run_as("berth", *found, session, rest);
    throw tools::UsageError("give one of Slurm's commands, such as sbatch; or link DIR, convert FILE or options");
  }

 private:
  Words words_;
};

}  // namespace
}  // namespace berth::slurm

namespace berth::tools {

CommandPtr make_slurm() { return std::make_unique<slurm::SlurmCommand>(); }

std::optional<int> run_under_slurms_name(const std::string& name, const std::vector<std::string>& arguments) {
  const slurm::Main run = slurm::find_slurms(name);
  if (!run) return std::nullopt;
  Session session({.space = variable("BERTH_NAMESPACE")});
  return slurm::run_as(name, run, session, arguments);
}

}  // namespace berth::tools
