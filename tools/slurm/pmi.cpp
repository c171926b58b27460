#include "tools/slurm/pmi.h"

#include "base/text.h"

namespace berth::slurm {
namespace {

/// Runs of (first node, nodes, ranks on each).
std::string process_mapping(const std::vector<int>& node_of_rank) {
  std::vector<std::array<int, 3>> runs;
  for (auto first = node_of_rank.begin(); first != node_of_rank.end();) {
    const auto end = std::find_if(first, node_of_rank.end(), [&](int node) { return node != *first; });
    const auto ranks = static_cast<int>(end - first);
    if (!runs.empty() && runs.back()[0] + runs.back()[1] == *first && runs.back()[2] == ranks)
      ++runs.back()[1];
    else
      runs.push_back({*first, 1, ranks});
    first = end;
  }
  std::string text = "(vector";
  for (const auto& [node, nodes, ranks] : runs) text += formatted(",({},{},{})", node, nodes, ranks);
  return text + ")";
}

}  // namespace

PmiServer::PmiServer(std::string name, const std::vector<int>& node_of_rank, Send send)
    : name_(std::move(name)), send_(std::move(send)), unread_(node_of_rank.size()) {
  // Without it, the ranks compare their host names.
  if (std::string mapping = process_mapping(node_of_rank); mapping.size() < 1024)
    store_["PMI_process_mapping"] = std::move(mapping);
}

void PmiServer::take(int rank, std::string_view bytes) {
  std::string& unread = unread_.at(static_cast<std::size_t>(rank)) += bytes;
  for (std::size_t end = 0; (end = unread.find('\n')) != std::string::npos; unread.erase(0, end + 1)) {
    ByName<std::string> request;
    for (const std::string& word : split(unread.substr(0, end), ' '))
      request[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
    if (const std::string answer = answer_to(std::move(request)); !answer.empty())
      send_(rank, formatted("cmd={}\n", answer));
  }
  if (at_barrier_ < unread_.size()) return;
  at_barrier_ = 0;
  for (int each = 0; each < std::ssize(unread_); ++each) send_(each, "cmd=barrier_out rc=0\n");
}

std::string PmiServer::answer_to(ByName<std::string> request) {
  const std::string& command = request["cmd"];
  if (command == "init")
    return formatted("response_to_init rc={} pmi_version=1 pmi_subversion=1", request["pmi_version"] == "1" ? 0 : -1);
  if (command == "get_maxes") return "maxes rc=0 kvsname_max=256 keylen_max=64 vallen_max=1024";
  if (command == "get_appnum") return "appnum rc=0 appnum=-1";
  if (command == "get_universe_size") return cat("universe_size rc=0 size=", unread_.size());
  if (command == "get_my_kvsname") return "my_kvsname rc=0 kvsname=" + name_;
  if (command == "finalize") return "finalize_ack rc=0";
  if (command == "put") {
    store_[request["key"]] = request["value"];
    return "put_result rc=0";
  }
  if (command == "get")
    return store_.contains(request["key"]) ? "get_result rc=0 value=" + store_[request["key"]]
                                           : "get_result rc=1 msg=key_not_found";
  if (command == "barrier_in")
    ++at_barrier_;
  else if (command == "abort")
    abort_status_ = static_cast<int>(parse_integer(request["exitcode"]).value_or(1) & 255);
  else
    return formatted("{}_result rc=-1 msg=not_supported", command);
  return "";
}

}  // namespace berth::slurm
