#pragma once

// Assertions, for berth's own mistakes; a user's is an Error. They stay on in release, since a scheduler that goes on
// from a wrong state would commit it. Stopping loses nothing: the file has every commit, and the pods run on.

namespace berth {

[[noreturn]] void fail_assertion(const char* claim, const char* file, int line);

/// Logs the claim and aborts, unless it holds.
inline void ensure(bool holds, const char* claim, const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  if (!holds) [[unlikely]]
    fail_assertion(claim, file, line);
}

}  // namespace berth
