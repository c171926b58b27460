#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "berth/access.h"
#include "berth/error.h"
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

  /// Creates or updates all objects in the files, or none.
  virtual Applied apply(const Apply& request) = 0;

  /// Refuses to delete what is in use. A workload with processes is stopped, and goes when they have.
  virtual Applied remove(const Delete& request) = 0;

  /// On a database without a ClusterQueue, first describes this machine as a site of one.
  virtual Submitted submit(const Job& job) = 0;

  /// Refuses if all have finished. Otherwise the action of one that has is "finished already".
  virtual Applied control(const Control& request) = 0;
  virtual Applied control_nodes(const NodeControl& request) = 0;
  virtual void report(const Report& report) = 0;
  virtual void answer(const CheckAnswer& answer) = 0;

  /// Erases, for good, some of the workloads that finished before the time, with their logs and their audit. The last
  /// call also erases the other events, and the idempotency keys, from before then. If it throws, logs may have gone.
  virtual Pruned prune(const Prune& request) = 0;

  /// Applies what is due, admits, preempts and binds. It starts no process.
  virtual CycleReport cycle(const Cycle& request) = 0;

  /// JSON in Kueue's v1beta2 form: the object if the query has a name, else a List.
  virtual std::string get(const Query& query) = 0;

  /// As get() with a name, plus the key "derived": a workload's full paths, a flavor's nodes.
  virtual std::string describe(const Query& query) = 0;

  /// A JSON List of everything. Imported into an empty database, it gives one that decides the same.
  virtual std::string export_all() = 0;

  /// In order of creation. In a listing one record stands for a whole array; its name gives its tasks.
  virtual std::vector<WorkloadRecord> workloads(const Query& query) = 0;

  /// Blocks until the state, the reason or the number of pod runs differs from `seen`. Without a server, it may return
  /// sooner.
  virtual WorkloadRecord await_change(const WorkloadRecord& seen) = 0;

  /// Every run of every pod of the workload with this uid; for an empty one, all pods that have not ended.
  virtual std::vector<PodRecord> pods(const std::string& workload_uid) = 0;

  /// The latest that match, oldest first.
  virtual std::vector<EventRecord> events(const EventQuery& query) = 0;

  virtual Top top() = 0;
  virtual std::vector<UsageRecord> usage(const UsageQuery& query) = 0;

  /// Worked out now, by the code that decides.
  virtual Explanation why(const Name& workload) = 0;

  virtual LogBatch logs(const LogQuery& query) = 0;

  // Who may do what through a server.
  virtual Token create_token(const NewToken& request) = 0;
  virtual std::vector<Token> tokens() = 0;
  virtual void revoke_token(const std::int64_t& id) = 0;
  virtual void grant(const Access& access) = 0;
  virtual std::vector<Access> grants() = 0;
  virtual void revoke_grant(const std::string& user) = 0;
  virtual Access whoami() = 0;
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

}  // namespace berth
