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

void read_notification(const Field& address, const Field& occasions, Definition& definition) {
  definition.notify = address.optional_text();
  address.check(!address || is_address(definition.notify), formatted("must be {}", address_form));
  if (address && !occasions) definition.notify_on = {Occasion::End};
  for (const std::string& word : occasions ? split(occasions.text(), ',') : std::vector<std::string>()) {
    const auto occasion = from_name<Occasion>(trim(word));
    occasions.check(occasion.has_value(), formatted("must be some of {}", join(names_of(Occasion{}), ",")));
    definition.notify_on.push_back(occasion.value());
  }
}

}  // namespace

void read_job_annotations(const Field& annotations, Definition& definition) {
  RunPolicy& run = definition.run;
  definition.title = short_text(annotations[annotation::title]);
  definition.account = short_text(annotations[annotation::account]);
  definition.comment = short_text(annotations[annotation::comment]);
  read_notification(annotations[annotation::notify], annotations[annotation::notify_on], definition);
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
