#include "manifests/job_annotations.h"

#include "base/signals.h"
#include "manifests/topology_request.h"

namespace berth::manifests {

using namespace engine;

namespace {

bool is_set(const Field& flag) { return flag && annotation_boolean(flag); }

std::string short_text(const Field& field) {
  constexpr std::size_t longest_bytes = 1024;
  std::string text = field.optional_text();
  field.check(text.size() <= longest_bytes && !contains(text, '\0'), "must be text of at most 1024 bytes");
  return text;
}

}  // namespace

void read_job_annotations(const Field& annotations, Definition& definition) {
  RunPolicy& run = definition.run;
  definition.title = short_text(annotations[annotation::title]);
  definition.account = short_text(annotations[annotation::account]);
  definition.comment = short_text(annotations[annotation::comment]);
  definition.exclusive = is_set(annotations[annotation::exclusive]);
  definition.spread = is_set(annotations[annotation::spread]);
  definition.reservation = annotations[annotation::reservation].optional_text(subdomain);
  run.once = is_set(annotations[annotation::once]);
  run.sealed_environment = annotations[annotation::sealed_environment].optional_text();
  if (const Field requeue = annotations[annotation::requeue]) run.requeue = annotation_boolean(requeue);
  if (const Field begin = annotations[annotation::begin]) run.not_before = begin.time();
  if (const Field signal = annotations[annotation::signal]) {
    const auto warning = parse_warning(signal.text());
    signal.check(warning.has_value(), formatted("must be {}", warning_form));
    run.warning = {.signal = warning.value().first,
                   .lead = warning.value().second,
                   .goes_to_steps = is_set(annotations[annotation::signal_steps])};
  }
}

bool asks_for_hold(const Field& annotations) { return is_set(annotations[annotation::hold]); }

}  // namespace berth::manifests
