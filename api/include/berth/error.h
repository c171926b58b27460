#pragma once

// The one exception of the library.

#include <stdexcept>
#include <string>

namespace berth {

/// Why a call was refused. The call changed nothing, and what() names the cause in words fit for a user.
class Error : public std::runtime_error {
 public:
  enum class Code {
    Invalid,       ///< The input breaks a rule.
    NotFound,      ///< The named object does not exist.
    Conflict,      ///< The input is well formed, but the present state does not allow it.
    Served,        ///< A server owns the database; send writes to it.
    Unreachable,   ///< No server took the request, so it is safe to send again.
    Unavailable,   ///< The file or the machine failed.
    Unauthorized,  ///< The server does not know who is calling.
    Forbidden,     ///< The caller's role does not allow it.
  };

  Error(Code code, const std::string& message) : std::runtime_error(message), code_(code) {}

  [[nodiscard]] Code code() const { return code_; }

 private:
  Code code_;
};

}  // namespace berth
