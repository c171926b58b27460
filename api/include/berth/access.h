#pragma once

// Roles, grants and tokens.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace berth {

enum class Role : std::uint8_t {
  None,
  Viewer,     ///< Reads everything but other users' logs.
  Submitter,  ///< Sees the site and lists the workloads of its namespaces; submits, reads and changes its own.
  Launcher,   ///< A viewer that also reports and answers checks.
  Admin,
};

/// What somebody may do through a server. Whoever can write the file is an admin of it.
struct Access {
  std::string user;  ///< In a grant also "@GROUP", or "*" for all others.
  Role role = Role::Viewer;

  // These two bind a submitter only.
  std::vector<std::string> namespaces{"default"};  ///< "*" means all.
  int max_priority = 0;
};

struct NewToken {
  Access access;  ///< Without a user, a token that can submit acts as its creator.
  std::optional<std::int64_t> expires_in_seconds;
  bool with_address = false;  ///< Refuses unless a server listens on a port, and says where.
};

struct Token {
  std::int64_t id = 0;
  Access access;
  std::string created_by;
  std::string created_at;
  std::string expires_at;
  std::string secret;   ///< Only when it is created: the database keeps a hash.
  std::string warning;  ///< What an admin should know of it; usually empty.
  std::string server;   ///< These two only `with_address`: a URL, and for https the certificates as PEM in Base64.
  std::string certificate;
};

}  // namespace berth
