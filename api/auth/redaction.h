#pragma once

// The record of a preemption names the preemptor, whose namespace the victim's owner may not see. Each of these takes
// that name out of something stored, on its way to the caller.

#include <berth/requests.h>

#include "api/auth/caller.h"

namespace berth::api {

void redact(const Caller& caller, std::string& message);
void redact(const Caller& caller, Explanation& explanation);
void redact(const Caller& caller, EventRecord& event);
inline void redact(const Caller& caller, WorkloadRecord& record) { redact(caller, record.message); }

}  // namespace berth::api
