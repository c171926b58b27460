#include "api/kubernetes/selectors.h"

#include <berth/error.h>

#include "base/cells.h"
#include "base/names.h"
#include "base/text.h"
#include "manifests/selector_text.h"

namespace berth::api::kubernetes {
namespace {

constexpr auto selectable_fields =
    named("metadata.name", "metadata.namespace", "spec.nodeName", "spec.unschedulable", "spec.queueName",
          "spec.clusterQueue", "status.phase", "involvedObject.kind", "involvedObject.name", "involvedObject.namespace",
          "involvedObject.uid", "involvedObject.apiVersion", "reason", "type");

}  // namespace

Selectors::Selectors(std::string_view labels, std::string_view fields) : labels_(manifests::parse_selector(labels)) {
  for (const std::string& term : fields.empty() ? Row() : split(fields, ',')) {
    const auto sign = term.find_first_of("!=");
    const std::string path(trim(term.substr(0, sign)));
    if (!contains(selectable_fields, path) || !contains(term, '='))
      throw Error(Error::Code::Invalid,
                  formatted("fieldSelector: cannot read \"{}\"; write FIELD=VALUE or FIELD!=VALUE, for one of {}", term,
                            join(selectable_fields, ", ")));
    // An event has the kind alone.
    if (path != "involvedObject.apiVersion")
      fields_.push_back(
          {.path = path, .value = std::string(trim(term.substr(term.rfind('=') + 1))), .is_equal = term[sign] == '='});
  }
}

bool Selectors::match(const Json& object) const {
  return labels_.matches(object["metadata"].value("labels", engine::Labels())) &&
         std::ranges::all_of(fields_, [&](const FieldTest& test) {
           std::string given = text_at(object, "/" + join(split(test.path, '.'), "/"));
           if (given.empty() && test.path == "spec.unschedulable") given = "false";
           return (given == test.value) == test.is_equal;
         });
}

std::string Selectors::label(std::string_view key) const {
  const auto* found = find_by(labels_.requirements, &engine::Requirement::key, key);
  return found && found->test == engine::Operator::In && found->values.size() == 1 ? found->values.front() : "";
}

std::string Selectors::field(std::string_view path) const {
  const FieldTest* found = find_by(fields_, &FieldTest::path, path);
  return found && found->is_equal ? found->value : "";
}

bool Selectors::excludes(std::string_view path, std::string_view value) const {
  return std::ranges::any_of(
      fields_, [&](const FieldTest& test) { return test.path == path && (test.value == value) != test.is_equal; });
}

}  // namespace berth::api::kubernetes
