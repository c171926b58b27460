#include "tools/slurm/links.h"

#include <filesystem>

#include "base/text.h"
#include "tools/berth/session.h"

namespace berth::slurm {
namespace {

namespace fs = std::filesystem;

bool has_own_srun(const fs::path& folder) {
  std::error_code missing;
  return fs::equivalent(folder / "srun", tools::own_program, missing);
}

}  // namespace

bool put_links_on_path(std::map<std::string, std::string>& variables) {
  const std::string path = variables.contains("PATH") ? variables["PATH"] : "/usr/local/bin:/usr/bin:/bin";
  const auto searched = split(path, ':');
  const auto first = std::ranges::find_if(
      searched, [](const fs::path& folder) { return access((folder / "srun").c_str(), X_OK) == 0; });
  if (first != searched.end() && has_own_srun(*first)) return true;
  auto known = split(tools::variable("PATH"), ':');
  known.push_back(fs::path(program_invocation_name).parent_path());
  known.push_back(fs::read_symlink(tools::own_program).parent_path().parent_path() / "lib/berth/slurm");
  const auto found = std::ranges::find_if(known, has_own_srun);
  if (found == known.end()) return false;
  variables["PATH"] = cat(fs::absolute(found->empty() ? "." : *found).lexically_normal().string(), ':', path);
  return true;
}

}  // namespace berth::slurm
