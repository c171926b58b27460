#include "tools/berth/kubeconfig.h"

#include "base/lookup.h"
#include "base/text.h"

namespace berth::tools {

Json kubeconfig_for(const Token& token, const std::string& space) {
  constexpr std::string_view plain = "http://";
  Json cluster{{"server", token.server}};
  // kubectl sends a user's token only over TLS.
  if (token.server.starts_with(plain))
    cluster["server"] = formatted("{}token:{}@{}", plain, token.secret, token.server.substr(plain.size()));
  if (!token.certificate.empty()) cluster["certificate-authority-data"] = token.certificate;
  const auto& granted = token.access.namespaces;
  const bool may_use_it = token.access.role != Role::Submitter || contains(granted, space) || contains(granted, "*");
  const std::string user = cat("berth-token-", token.id);
  const Json context{{"cluster", "berth"}, {"user", user}, {"namespace", may_use_it ? space : granted.front()}};
  return {{"apiVersion", "v1"},
          {"kind", "Config"},
          {"clusters", Json::array({{{"name", "berth"}, {"cluster", cluster}}})},
          {"users", Json::array({{{"name", user}, {"user", {{"token", token.secret}}}}})},
          {"contexts", Json::array({{{"name", "berth"}, {"context", context}}})},
          {"current-context", "berth"}};
}

}  // namespace berth::tools
