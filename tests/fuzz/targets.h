#pragma once

// What the fuzzers call, and the tests that replay their findings.

#include <string>

#include "base/lookup.h"

namespace berth::fuzz {

/// Each takes any bytes. It throws if its parser fails with anything but a refusal, or disagrees with itself.
const ByName<void (*)(const std::string&)>& targets();

}  // namespace berth::fuzz
