#include "manifests/job_annotations.h"

#include "base/signals.h"
#include "manifests/topology_request.h"

namespace berth::manifests {

using namespace engine;

namespace {

bool is_set(const Field& flag) { return flag && annotation_boolean(flag); }

}  // namespace

void read_job_annotations(const Field& annotations, Definition& definition) {
  RunPolicy& run = definition.run;
  definition.exclusive = is_set(annotations[annotation::exclusive]);
  definition.spread = is_set(annotations[annotation::spread]);
  run.once = is_set(annotations[annotation::once]);
  run.sealed_environment = annotations[annotation::sealed_environment].optional_text();
  if (const Field requeue = annotations[annotation::requeue]) run.requeue = annotation_boolean(requeue);
  if (const Field begin = annotations[annotation::begin]) run.not_before = begin.time();
  if (const Field signal = annotations[annotation::signal]) {
    const auto warning = parse_warning(signal.text());
    signal.check(warning.has_value(), formatted("must be {}", warning_form));
    run.warning = {.signal = warning.value().first, .lead = warning.value().second};
  }
}

bool asks_for_hold(const Field& annotations) { return is_set(annotations[annotation::hold]); }

}  // namespace berth::manifests
