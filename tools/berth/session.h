#pragma once

// Hides from a command whether it has the file, a server, or a server that is still to be started.

#include <berth/database.h>
#include <berth/steps.h>

#include <functional>

namespace berth::tools {

struct Globals {
  std::string database;
  std::string server;
  std::string now;
  std::string space;
};

/// Finds the site that a command means, and the way to it.
class Session {
 public:
  explicit Session(Globals globals);

  [[nodiscard]] const Globals& globals() const { return globals_; }
  [[nodiscard]] const std::string& space() const { return globals_.space; }

  /// Takes NAME or NAMESPACE/NAME, each with or without workload/ before it.
  [[nodiscard]] Name workload_name(const std::string& given) const;

  /// For questions. It reads the file if there is one, which costs a server nothing.
  Client& reader();

  enum class Patience : std::uint8_t {
    Usual,
    Long,  ///< Also if the server was named by its address, because it is known to have been there.
  };

  /// For calls that must go through the server while one runs. A call that a server did not take, because it was
  /// just coming or going, is made again.
  void call(const std::function<void(Client&)>& work, Patience patience = Patience::Usual);

  /// Starts a background server if this is a site of one that has work and no server.
  void ensure_server();

  /// Throws Error if there is no server, and one would refuse the database's files.
  void check_server_could_start();

  /// With the way to the server filled in. A background server that has gone is started again.
  StepOptions step_options();
  /// Whether this command runs in a job, and talks to that job's own site.
  bool is_in_job();

  /// Where the site's server is now; empty if it has none.
  std::string server_address();

  /// Whether a flag or a variable chose the site.
  bool was_named() {
    locate();
    return was_named_;
  }

  /// Empty if the site is reached only through a server.
  const std::string& database_path() {
    locate();
    return globals_.database;
  }

  /// The same, for a command that cannot do without. Throws UsageError.
  const std::string& needed_file();
  /// The same, for one that only reads it, and so may take that of the machine's service.
  std::string file_to_read();

 private:
  /// Not before it is needed, since some commands need no site.
  void locate();
  Credentials credentials();
  Database& database();
  void call_server(const std::string& address, const std::function<void(Client&)>& work);

  Globals globals_;
  bool is_located_ = false;
  bool was_named_ = false;
  bool was_left_to_job_ = false;  ///< Nothing but the variables of a job has named it.
  std::optional<Credentials> credentials_;
  std::unique_ptr<Database> database_;
  std::unique_ptr<Client> remote_;
};

/// The workload, or the tasks of the array.
std::vector<WorkloadRecord> find_workloads(Session& session, const std::string& name);

/// This program, even if its file has been replaced since it started.
inline constexpr const char* own_program = "/proc/self/exe";

/// Of the environment; empty if it is not set.
inline std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

}  // namespace berth::tools
