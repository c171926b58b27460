#include "tools/berth/job_site.h"

#include <unistd.h>

#include <fstream>
#include <thread>

#include "base/job_variables.h"
#include "base/lookup.h"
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
  Environment all;
  for (char** entry = environ; *entry; ++entry) {
    const std::string_view text = *entry;
    const std::string_view name = text.substr(0, text.find('='));
    if (name != text && !name.empty() && !name.starts_with("BERTH_") && !contains(left_out, name))
      all.emplace(name, text.substr(name.size() + 1));
  }
  return all;
}

}  // namespace berth::tools
