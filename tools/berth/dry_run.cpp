#include "tools/berth/dry_run.h"

#include <iostream>

#include "base/public_json.h"
#include "base/text.h"
#include "tools/berth/output.h"

namespace berth::tools {
namespace {

std::string full_name(const Name& name) {
  return name.name.empty() ? hidden_workload : formatted("{}/{}", name.space, name.name);
}

void print_start(const DryRunResult::Start& start, std::string_view what) {
  std::cout << formatted("{} {}{}{}:\n", full_name(start.workload), what, start.option.empty() ? "" : ", as option ",
                         start.option);
  for (const auto& [pod_set, flavors, where, pods] : start.places) {
    std::cout << formatted("  {} of {}{}{}{}{}\n", counted(pods, "pod"), pod_set, where.empty() ? "" : " on ", where,
                           flavors.empty() ? "" : ", flavor ", join(flavors, " and "));
  }
}

}  // namespace

std::string explanation_text(const std::string& name, const Explanation& why) {
  std::string text = formatted("{} is {}: {}\n", name, why.state, printable(why.summary));
  for (const std::string& detail : why.details) text += formatted("  {}\n", printable(detail));
  return text;
}

void print_dry_run(const DryRunResult& outlook, const std::string& format) {
  if (!format.empty()) return print_document(to_tree(outlook), format);
  for (const auto& [workload, reason, message] : outlook.evictions) {
    std::cout << formatted("{} would be evicted: {}\n", full_name(workload),
                           printable(message.empty() ? reason : message));
  }
  for (const DryRunResult::Start& move : outlook.moves) print_start(move, "would have pods moved, and then have");
  for (const DryRunResult::Start& start : outlook.starts) {
    print_start(start,
                formatted("{} in ClusterQueue {}{}",
                          start.awaits_checks ? "would get quota, and wait for its checks," : "would be admitted",
                          start.cluster_queue, start.after_stops ? " once pods have stopped" : ""));
  }
  for (const DryRunResult::Wait& wait : outlook.waits) {
    std::cout << formatted("{} would wait: {}\n", full_name(wait.workload), printable(wait.why.summary));
    for (const std::string& detail : wait.why.details) std::cout << "  " << printable(detail) << '\n';
  }
  if (const auto more = outlook.waiting - std::ssize(outlook.waits); more > 0)
    std::cout << more << " more would wait\n";
  if (outlook.evictions.empty() && outlook.moves.empty() && outlook.starts.empty() && outlook.waiting == 0) {
    std::cout << "Nothing would be admitted, moved or evicted\n";
  }
  std::cerr << "This was a dry run; nothing was stored.\n";
}

}  // namespace berth::tools
