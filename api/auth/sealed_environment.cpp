#include "api/auth/sealed_environment.h"

#include <berth/server.h>

#include <fstream>

#include "base/descriptor.h"
#include "base/json.h"
#include "base/lookup.h"
#include "http/secrets.h"

namespace berth::api {
namespace {

std::vector<std::string> sealing_keys(const StateFolder& state) {
  std::vector<std::string> keys;
  std::ifstream file(state.sealing_key());
  for (std::string key; file >> key;) keys.emplace_back(without_byte_order_mark(key));
  return keys;
}

/// It is on disk before anything that it seals is committed. The caller's transaction keeps out other writers.
std::string add_sealing_key(const StateFolder& state) {
  std::string key = hex(http::random_bytes(32));
  const std::string what = "write " + state.sealing_key().string();
  const Descriptor file(
      checked(open(state.sealing_key().c_str(), O_WRONLY | O_CREAT | O_APPEND | O_DSYNC | O_CLOEXEC, 0600), what));
  checked(dprintf(file.get(), "%s\n", key.c_str()), what);
  checked(fsync(Descriptor(open(state.path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)).get()), what);
  return key;
}

}  // namespace

std::string seal_environment(const std::string& database, const std::string& user, const Environment& variables) {
  std::string plain;
  for (const auto& [name, value] : variables) {
    if (name.empty() || contains(name, '=') || contains(name, '\0') || contains(value, '\0'))
      throw Error(Error::Code::Invalid, formatted("\"{}\" cannot be a variable", valid_text(name)));
    plain += cat(name, '=', value, '\0');
  }
  state_folder(database);
  const StateFolder state(database);
  const auto keys = sealing_keys(state);
  return http::base64(http::seal(keys.empty() ? add_sealing_key(state) : keys.front(), user, plain));
}

std::optional<Environment> unseal_environment(const StateFolder& state, const std::string& user,
                                              const std::string& sealed) {
  for (const std::string& key : sealing_keys(state)) {
    const auto plain = http::unseal(key, user, http::from_base64(sealed).value_or(""));
    if (!plain) continue;
    Environment variables;
    for (const std::string& entry : split(*plain, '\0')) {
      if (const auto equals = entry.find('='); equals != std::string::npos)
        variables[entry.substr(0, equals)] = entry.substr(equals + 1);
    }
    return variables;
  }
  return std::nullopt;
}

}  // namespace berth::api
