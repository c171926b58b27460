#pragma once

// An event as people's programs get it: from `berth events -o json`, and in an Event hook.

#include <berth/records.h>

#include <nlohmann/json.hpp>

#include "base/json.h"

namespace berth {

inline Json event_json(const EventRecord& event) {
  return {{"seq", event.seq},
          {"at", event.at},
          {"actor", event.actor},
          {"kind", event.kind},
          {"namespace", event.name.space},
          {"name", event.name.name},
          {"uid", event.uid},
          {"action", event.action},
          {"reason", event.reason},
          {"detail", Json::parse(event.detail)}};
}

}  // namespace berth
