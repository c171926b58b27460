#include <filesystem>

#include "base/descriptor.h"
#include "tools/berth/output.h"
#include "tools/berth/usage_error.h"
#include "tools/slurm/commands.h"
#include "tools/slurm/syntax/conversion.h"

namespace berth::slurm {

int convert(Context& context, const Words& words) {
  if (words.empty() || words.size() > 2 || words.front().starts_with('-'))
    throw tools::UsageError(
        "give slurm.conf, and topology.conf if it is not beside that: berth slurm convert /etc/slurm/slurm.conf");
  const std::filesystem::path folder = std::filesystem::path(words.front()).parent_path();
  auto lines = read_configuration(words.front(), read_file);
  const std::string topology = words.size() > 1 ? words.back() : (folder / "topology.conf").string();
  if (words.size() > 1 || std::filesystem::exists(topology))
    std::ranges::move(read_configuration(topology, read_file), std::back_inserter(lines));
  Conversion site = convert_configuration(std::move(lines));
  if (std::filesystem::exists(folder / "gres.conf"))
    site.left_out.emplace_back("gres.conf; a node's GPUs are NVIDIA's, and numbered from 0");
  for (const std::string& each : site.left_out) context.tell("left out: " + each);
  tools::print_document({{"apiVersion", "v1"}, {"kind", "List"}, {"items", std::move(site.items)}}, "yaml");
  return 0;
}

}  // namespace berth::slurm
