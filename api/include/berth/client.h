#pragma once

// Where a program starts: the calls on a site, the same whether it has the file or talks to a server.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "berth/access.h"
#include "berth/error.h"
#include "berth/listings.h"
#include "berth/requests.h"

namespace berth {

/// A site: either its file (see Database) or the server that owns it (see connect()).
///
/// Each call that writes is one transaction, on disk when it returns. Any call may throw Error, and then has changed
/// nothing. Only cycle() schedules; a server also does so by itself after every change. Use a Client from one thread
/// at a time, and never after fork().
class Client {
 public:
  Client() = default;
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  virtual ~Client() = default;

  // Most calls are listed, with their contracts, in verbs.def. A subclass refuses those that it does not override.
#define BERTH_VERB(method, route, audience, lane, summary, Result, ...) \
  virtual Result method(__VA_OPT__(const __VA_ARGS__&)) {               \
    throw Error(Error::Code::Invalid, "this client has no " #method);   \
  }
#include "berth/verbs.def"

  /// Applies what is due, admits, preempts and binds. It starts no process.
  virtual CycleReport cycle(const Cycle& request) = 0;
  /// Blocks until the state, the reason or the number of pod runs differs from `seen`. Without a server, it may return
  /// sooner.
  virtual WorkloadRecord await_change(const WorkloadRecord& seen) = 0;
};

struct Credentials {
  std::string token;    ///< Needed over TCP.
  std::string ca_file;  ///< For https. Empty means the machine's own authorities.
};

/// `address` is unix:PATH, http://HOST:PORT or https://HOST:PORT. Nothing is sent until the first call.
std::unique_ptr<Client> connect(const std::string& address, const Credentials& credentials = {});

/// The address of the server that owns the file, if one does.
std::optional<std::string> server_of(const std::string& database);

/// Manifests, as JSON, for a site that has this machine's sockets and NUMA nodes as its topology.
std::string machine_site();

std::string version();

/// Asks a server to exit, so that another can take its place, which only a background server does. Returns false if
/// it refuses, and true also if there is none.
bool ask_to_yield(const std::string& address);

}  // namespace berth
