#include "tools/berth/job_site.h"

#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <thread>

#include "base/job_variables.h"
#include "base/lookup.h"
#include "base/resource_limits.h"
#include "base/text.h"
#include "tools/berth/output.h"
#include "tools/berth/session.h"

namespace berth::tools {
namespace {

bool is_server_away(const Credentials& credentials) {
  try {
    connect(variable(site_variable), credentials)->whoami();
    return false;
  } catch (const Error& error) {
    return error.code() == Error::Code::Unreachable;
  }
}

/// The server sends it, so time in which that is away does not count.
std::string await_credential(const std::string& path, const Credentials& without) {
  constexpr int tries_a_second = 20;
  for (int tries = 1, patience_seconds = 15; patience_seconds > 0; ++tries) {
    if (std::string token; std::ifstream(path) >> token) return token;
    if (tries % tries_a_second == 0 && !is_server_away(without)) --patience_seconds;
    if (tries == 20 * tries_a_second)
      print_warnings({formatted("waiting for the site's server at {}", variable(site_variable))});
    std::this_thread::sleep_for(std::chrono::milliseconds(1000 / tries_a_second));
  }
  print_warnings({"this job has not got its credential; the server's log says why"});
  return "";
}

}  // namespace

Credentials job_credentials(Credentials given) {
  if (given.ca_file.empty()) given.ca_file = variable(site_certificate_variable);
  if (given.token.empty()) given.token = variable(credential_variable);
  if (const std::string file = variable(credential_file_variable); given.token.empty() && !file.empty())
    given.token = await_credential(file, given);
  return given;
}

Environment whole_environment() {
  std::vector<std::string> left_out = split(variable(own_variables_variable), ',');
  left_out.insert(left_out.end(), {"PWD", "HOSTNAME"});
  Environment all = process_environment();
  std::erase_if(all,
                [&](const auto& each) { return each.first.starts_with("BERTH_") || contains(left_out, each.first); });
  return all;
}

void take_from_shell(Job& job) {
  const mode_t mask = umask(0);
  umask(mask);
  job.umask = static_cast<int>(mask);
  for (const auto& [name, resource] : resource_limits) {
    rlimit limit{};
    // A login has a few MiB of locked memory, too little for RDMA, so a pod gets the server's.
    if (resource != RLIMIT_MEMLOCK && getrlimit(resource, &limit) == 0)
      job.limits.emplace(name, std::max<std::int64_t>(-1, static_cast<std::int64_t>(limit.rlim_cur)));
  }
}

void call_patiently(Session& session, const std::function<void(Client&)>& work) {
  for (bool has_told = false;; std::this_thread::sleep_for(std::chrono::milliseconds(500))) {
    try {
      return session.call(work);
    } catch (const Error& error) {
      if (!session.is_in_job() ||
          (error.code() != Error::Code::Unreachable && error.code() != Error::Code::Unavailable))
        throw;
      if (error.code() == Error::Code::Unreachable && !std::exchange(has_told, true))
        print_warnings({cat(error.what(), "; waiting for it")});
    }
  }
}

}  // namespace berth::tools
