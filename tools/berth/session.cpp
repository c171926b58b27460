#include "tools/berth/session.h"

#include <berth/server.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <filesystem>
#include <mutex>
#include <span>
#include <thread>

#include "base/account.h"
#include "base/descriptor.h"
#include "base/job_variables.h"
#include "base/lookup.h"
#include "base/state_folder.h"
#include "base/text.h"
#include "tools/berth/asking_first.h"
#include "tools/berth/command_line.h"
#include "tools/berth/job_site.h"
#include "tools/berth/output.h"
#include "tools/berth/selection_flags.h"
#include "tools/berth/service_client.h"

namespace berth::tools {
namespace {

using namespace std::chrono_literals;

constexpr auto longest_absence = 15s;

std::filesystem::path home_folder() {
  return variable("HOME").empty() ? find_account(cat(geteuid())).value().home : variable("HOME");
}

std::string own_database() {
  std::filesystem::path folder = variable("XDG_STATE_HOME");
  if (folder.empty()) folder = home_folder() / ".local/state";
  std::filesystem::create_directories(folder / "berth");
  return folder / "berth/berth.db";
}

/// Another user's database is reached through the server beside it. So is one that has been removed, lest an empty
/// site hide that, unless only a background server is left of it.
std::optional<std::string> server_in_place_of(const std::string& database) {
  if (access(database.c_str(), W_OK) == 0) return std::nullopt;
  const bool is_gone = errno == ENOENT;
  std::error_code unreadable;
  const std::string socket = StateFolder(std::filesystem::weakly_canonical(database, unreadable)).socket();
  const std::string address = "unix:" + socket;
  if (access(socket.c_str(), W_OK) != 0 || (is_gone && ask_to_yield(address))) return std::nullopt;
  return address;
}

/// A small site is quick to load. And only to its owner and to root is a server sure to tell all that the file does.
bool is_worth_asking_a_server(const std::string& database) {
  constexpr off_t large_bytes = 4 << 20;
  struct stat file {};
  return stat(database.c_str(), &file) == 0 && file.st_size >= large_bytes &&
         (geteuid() == 0 || geteuid() == file.st_uid);
}

/// Returns the reading end of a pipe that closes when the server exits.
Descriptor start_background_server(const std::string& database) {
  const std::string path = std::filesystem::absolute(database);
  state_folder(path);
  const std::string log_path = StateFolder(resolved_path(path)).server_log();
  // It may say why the server before has gone.
  rename(log_path.c_str(), (log_path + ".old").c_str());
  const Descriptor log(
      checked(open(log_path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600), "write " + log_path));
  const std::string program = std::filesystem::read_symlink(own_program);
  Descriptor reading_end;
  Descriptor writing_end;
  std::tie(reading_end, writing_end) = make_pipe(O_NONBLOCK);
  const pid_t child = checked(fork(), "start a server");
  if (child == 0) {
    if (setsid() < 0 || fork() != 0 || chdir("/") != 0) _exit(0);
    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    dup2(log.get(), STDERR_FILENO);
    dup2(writing_end.get(), STDOUT_FILENO);
    closefrom(STDERR_FILENO + 1);
    execl(own_program, program.c_str(), "--db", path.c_str(), "serve", "--exit-when-idle", "60s", nullptr);
    _exit(127);
  }
  waitpid(child, nullptr, 0);
  return reading_end;
}

}  // namespace

Session::Session(Globals globals) : globals_(std::move(globals)) {
  if (!globals_.database.empty() && !globals_.server.empty()) throw UsageError("give --db or --server, not both");
  auto& [database, server, now, space] = globals_;
  was_left_to_job_ = cat(database, server, now, variable("BERTH_DB"), variable("BERTH_SERVER")).empty() &&
                     !variable(site_variable).empty();
  if (space.empty() && was_left_to_job_) space = variable("BERTH_NAMESPACE");
  if (space.empty()) space = "default";
}

void Session::locate() {
  if (std::exchange(is_located_, true)) return;
  auto& [database, server, now, space] = globals_;
  if (database.empty() && server.empty()) database = variable("BERTH_DB");
  if (database.empty() && server.empty()) server = variable("BERTH_SERVER");
  was_named_ = !database.empty() || !server.empty();
  if (was_left_to_job_) server = variable(site_variable);
  if (database.empty() && server.empty() && has_service()) server = cat("unix:", service_socket);
  if (database.empty() && server.empty()) database = own_database();
  if (const auto beside = database.empty() ? std::nullopt : server_in_place_of(database)) {
    server = *beside;
    database.clear();
  }
  if (server.starts_with("unix://")) server.erase(5, 2);
  if (!now.empty() && (!server.empty() || server_of(database))) {
    throw Error(Error::Code::Conflict, "--now cannot be used while a server runs, since that keeps the real time");
  }
}

bool Session::is_in_job() {
  locate();
  return !globals_.server.empty() && globals_.server == variable(site_variable);
}

std::string Session::server_address() {
  return database_path().empty() ? globals_.server : server_of(globals_.database).value_or("");
}

Credentials Session::credentials() {
  if (credentials_) return *credentials_;
  Credentials given{.token = std::string(trim(variable("BERTH_TOKEN"))), .ca_file = variable("BERTH_CACERT")};
  // On the socket beside a file, a command has never needed a token.
  return credentials_.emplace(!database_path().empty() ? Credentials()
                              : is_in_job()            ? job_credentials(std::move(given))
                                                       : given);
}

StepOptions Session::step_options() {
  locate();
  // It is asked on other threads, so each try has a session of its own.
  const auto server = [globals = globals_] {
    static std::mutex one_at_a_time;
    const std::scoped_lock lock(one_at_a_time);
    Session own(globals);
    own.ensure_server();
    return own.server_address();
  };
  return {.server = server, .credentials = credentials()};
}

Name Session::workload_name(const std::string& given) const {
  auto parts = split(given, '/');
  if (parts.size() > 1 && contains(std::array{"workload", "wl", "job", "jobset"}, parts.front()))
    parts.erase(parts.begin());
  if (parts.size() == 1) return {.name = parts.front(), .space = space()};
  return {.name = join(std::span(parts).subspan(1), "/"), .space = parts.front()};
}

const std::string& Session::needed_file() {
  // A job knows only its server, so the file is looked for as it is outside one.
  if (std::exchange(was_left_to_job_, false)) {
    globals_.server.clear();
    is_located_ = false;
  }
  if (database_path().empty())
    throw UsageError(
        formatted("this needs the database itself, not the server at {}; name it with --db", globals_.server));
  return database_path();
}

std::string Session::file_to_read() {
  if (!database_path().empty() || globals_.server != cat("unix:", service_socket)) return needed_file();
  // That socket could be served from another file.
  if (access(service_database, W_OK) == 0 && server_of(service_database) == globals_.server) return service_database;
  throw UsageError(
      formatted("this needs the database itself; name it with --db. The service's is {}, which root and its "
                "--audit-group can read",
                service_database));
}

Database& Session::database() {
  if (!database_) database_ = Database::open(globals_.database, {.now = globals_.now, .leaves_memory = true});
  return *database_;
}

Client& Session::reader() {
  locate();
  if (was_named_ && !database_ && !globals_.database.empty() && access(globals_.database.c_str(), F_OK) != 0 &&
      errno == ENOENT)
    print_warnings({globals_.database + " did not exist, so it is a new, empty site"});
  if (remote_) return *remote_;
  if (globals_.server.empty()) {
    const auto address = is_worth_asking_a_server(globals_.database) ? server_of(globals_.database) : std::nullopt;
    if (!address) return database();
    return *(remote_ = asking_server_first(*address, [this]() -> Client& { return database(); }));
  }
  remote_ = connect(globals_.server, credentials());
  if (globals_.server == cat("unix:", service_socket) || is_in_job()) remote_ = riding_out_restarts(std::move(remote_));
  return *remote_;
}

void Session::call_server(const std::string& address, const std::function<void(Client&)>& work) {
  try {
    work(*connect(address));
  } catch (const Error& error) {
    if (error.code() != Error::Code::Invalid || database_) throw;
    // An older server refuses what it does not know. Opening its file has it make way, or says that it will not.
    try {
      database();
    } catch (const Error& refusal) {
      throw Error(Error::Code::Conflict, refusal.what());
    }
    if (server_of(globals_.database)) throw;
    work(database());
  }
}

void Session::call(const std::function<void(Client&)>& work, Patience patience) {
  locate();
  if (!globals_.server.empty() && patience == Patience::Usual) return work(reader());
  std::optional<std::chrono::steady_clock::time_point> give_up_at;
  for (int tries = 0;; ++tries) {
    try {
      if (!globals_.server.empty()) return work(reader());
      const auto address = server_of(globals_.database);
      return address ? call_server(*address, work) : work(database());
    } catch (const Error& error) {
      const bool in_passing = error.code() == Error::Code::Served || error.code() == Error::Code::Unreachable;
      if (!give_up_at) give_up_at = std::chrono::steady_clock::now() + longest_absence;
      if (!in_passing || (tries > 100 && std::chrono::steady_clock::now() > give_up_at)) throw;
    }
    std::this_thread::sleep_for(tries < 50 ? 1ms : 20ms);
  }
}

void Session::check_server_could_start() {
  if (const std::string& path = database_path(); !path.empty() && !server_of(path)) state_folder(path);
}

void Session::ensure_server() {
  const std::string& path = database_path();
  if (path.empty() || !globals_.now.empty() || server_of(path) || !database().wants_background_server()) return;
  // So that the server does not find this process in the middle of its closing checkpoint.
  database_.reset();
  const Descriptor alive = start_background_server(path);
  for (char unused = 0; !server_of(path); std::this_thread::sleep_for(1ms)) {
    if (read(alive.get(), &unused, 1) == 0 && !server_of(path)) {
      throw Error(Error::Code::Unavailable, formatted("the background server did not start; see {}",
                                                      StateFolder(resolved_path(path)).server_log().string()));
    }
  }
}

std::vector<WorkloadRecord> find_workloads(Session& session, const std::string& name) {
  const Name full = session.workload_name(name);
  if (full.name.empty()) throw UsageError("the workload's name is empty");
  return session.reader().workloads(with_range({.name = full.name, .space = full.space}));
}

}  // namespace berth::tools
