#include "api/kubernetes/event_view.h"

#include "base/lookup.h"
#include "base/object_columns.h"
#include "base/text.h"
#include "base/vocabulary.h"

namespace berth::api::kubernetes {

Item event_item(const EventRecord& event, const std::string& asked_kind) {
  using enum EventAction;
  const bool is_warning = contains(std::array{PodFailed, PodDisplaced, Evicted, Killed, Restarted}, action_of(event)) ||
                          (action_of(event) == Finished && event.reason != name_of(WorkloadState::Succeeded));
  const std::string type = is_warning ? "Warning" : "Normal";
  const std::string kind = event.kind == "Workload" && asked_kind.starts_with("Job") ? asked_kind : event.kind;
  const std::string note = event_note(event);
  std::string message = cat(event.reason, event.reason.empty() || note.empty() ? "" : ": ", note);
  if (message.empty()) message = formatted("{} by {}", event.action, event.actor);
  const Json metadata{{"name", formatted("{}.{}", event.name.name, event.seq)},
                      {"namespace", event.name.space.empty() ? "default" : event.name.space},
                      {"uid", cat("event-", event.seq)},
                      {"resourceVersion", cat(event.seq)},
                      {"creationTimestamp", event.at}};
  return {.object = {{"apiVersion", "v1"},
                     {"kind", "Event"},
                     {"metadata", metadata},
                     {"involvedObject",
                      {{"kind", kind}, {"name", event.name.name}, {"namespace", event.name.space}, {"uid", event.uid}}},
                     {"type", type},
                     {"reason", event.action},
                     {"message", message},
                     {"source", {{"component", event.actor}}},
                     {"count", 1},
                     {"firstTimestamp", event.at},
                     {"lastTimestamp", event.at}},
          .cells = {{"Type", type},
                    {"Reason", event.action},
                    {"Object", formatted("{}/{}", lowercase(kind), event.name.name)},
                    {"Message", message},
                    {"Source", event.actor, true}}};
}

}  // namespace berth::api::kubernetes
