#include <nlohmann/json.hpp>

#include "manifests/selectors.h"
#include "manifests/site_objects.h"

namespace berth::manifests {
namespace {

std::vector<std::string> read_command(const Field& annotation) {
  const Json words = Json::parse(annotation.text(), nullptr, false);
  annotation.check(words.is_array() && !words.empty() && std::ranges::all_of(words, &Json::is_string),
                   R"(must be a JSON list of words, such as ["/usr/local/bin/approve", "--fast"])");
  return words.get<std::vector<std::string>>();
}

}  // namespace

engine::AdmissionCheck read_admission_check(const Field& object) {
  expect_spec_and_status(object);
  const Field spec = object["spec"].required();
  if (object.reading().old_version) spec.erase("retryDelayMinutes");
  spec.expect(schema::admission_check_spec);
  if (const Field parameters = spec["parameters"]) {
    parameters.expect({"apiGroup", "kind", "name"});
    parameters["apiGroup"].text(subdomain);
    parameters["kind"].text_of_length(1, 63);
    parameters["name"].text(dns_label);
  }

  engine::AdmissionCheck check{.controller = spec["controllerName"].text_of_length(1, 253)};
  if (check.controller == "berth/command") {
    check.command = read_command(object["metadata"].map_at("annotations")["berth/command"]);
    if (const Field timeout = object["metadata"]["annotations"]["berth/timeout"]) check.timeout = timeout.duration();
  }
  if (!object.reading().importing) object.erase("status");
  check.active = check.controller == "berth/manual" || !check.command.empty() ||
                 read_conditions(object["status"]["conditions"]).if_true("Active");
  return check;
}

}  // namespace berth::manifests
