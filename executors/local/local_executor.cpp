#include "executors/local/local_executor.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/timerfd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <fstream>
#include <span>

#include "base/account.h"
#include "base/child_process.h"
#include "base/log.h"
#include "base/programs.h"
#include "base/text.h"
#include "base/unix_socket.h"
#include "executors/pod/control_line.h"
#include "executors/pod/launch_codec.h"
#include "executors/pod/processes.h"
#include "executors/pod/rules.h"
#include "executors/pod/step_host.h"

namespace berth::local {
namespace {

using Kind = PodEvent::Kind;
using Clock = std::chrono::system_clock;

/// Touched at each start. If it is no newer than the database, there is no need to go through all the folders.
constexpr const char* latest_start_marker = ".latest-start";

bool changed_after(const std::filesystem::path& path, Clock::time_point time) {
  std::error_code missing;
  const auto changed = std::filesystem::last_write_time(path, missing);
  // File times come from a coarser clock.
  return !missing && std::chrono::file_clock::to_sys(changed) + std::chrono::milliseconds(20) > time;
}

/// The hint of `chattr +T`, which only ext4 takes. Without a journal, that steps over each lately freed inode of a
/// group for every file that it makes there.
void spread_subfolders(const std::filesystem::path& path) {
  const Descriptor folder(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  int flags = 0;
  if (ioctl(folder.get(), FS_IOC_GETFLAGS, &flags) != 0) return;
  flags |= FS_TOPDIR_FL;
  ioctl(folder.get(), FS_IOC_SETFLAGS, &flags);
}

std::int64_t processes_of_machine() {
  const auto most = [](const char* file) { return read_counter(file).value_or(32768); };
  return std::min(most("/proc/sys/kernel/pid_max"), most("/proc/sys/kernel/threads-max"));
}

std::string own_path() {
  const char* path = std::getenv("PATH");
  return path ? path : pod::default_path;
}

/// Null if no supervisor is reading.
Descriptor open_control(const pod::PodFolder& folder) {
  Descriptor control(open(folder.control().c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC));
  if (!control && errno != ENXIO && errno != ENOENT) checked(-1, "open " + folder.control().string());
  return control;
}

}  // namespace

LocalExecutor::LocalExecutor(LocalExecutorOptions options)
    : options_(std::move(options)),
      state_(resolved_path(options_.database)),
      cgroups_(pod::find_cgroup_parents(options_.cgroup)),
      own_user_(find_account(std::to_string(geteuid())).value()),
      fork_server_(options_.fork_server, cgroups_.supervisors),
      watcher_(checked(epoll_create1(EPOLL_CLOEXEC), "watch pods")),
      bell_(checked(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC), "watch pods")) {
  if (options_.most_processes == 0) options_.most_processes = processes_of_machine() / 4;
  if (const std::string obstacle = options_.uses_all_images ? why_no_images() : ""; !obstacle.empty())
    throw Error(Error::Code::Invalid, "--containers: " + obstacle);
  // A supervisor may end just as it is told to stop.
  std::signal(SIGPIPE, SIG_IGN);
  epoll_event rung{.events = EPOLLIN, .data = {.ptr = nullptr}};
  checked(epoll_ctl(watcher_.get(), EPOLL_CTL_ADD, bell_.get(), &rung), "watch pods");
}

void LocalExecutor::start(const Launch& pod) {
  if (adopt(pod.id)) return;
  if (pod.started_before) return report({.id = pod.id, .kind = Kind::Lost, .at = Clock::now()});
  spawn(pod);
}

std::string LocalExecutor::why_no_images() const {
  return options_.berth_program.empty() ? "this server was not told where the berth command is" : why_no_podman();
}

void LocalExecutor::stop_as_ordered(const Stop& order) {
  const PodId& pod = order.pod;
  if (!adopt(pod)) return report({.id = pod, .kind = Kind::Exited, .at = Clock::now()});
  if (!tell_supervisor(pod, pod::stop_lines(order))) return;
  if (const auto supervisor = pod::PodFolder(state_.folder_of(pod)).supervisor()) {
    // Its own pod may have stopped it.
    kill(*supervisor, SIGCONT);
  } else if (order.grace_seconds == 0) {
    // One of format 1 cannot shorten its grace period.
    kill_processes_of(pod);
  }
}

bool LocalExecutor::tell_supervisor(const PodId& pod, const std::string& lines) {
  const auto found = watched_.find(pod);
  if (found != watched_.end()) std::ignore = write(found->second.get(), lines.data(), lines.size());
  return found != watched_.end();
}

void LocalExecutor::signal(const PodId& pod, int signal) {
  if (adopt(pod))
    tell_supervisor(pod, pod::ControlLine{.kind = pod::ControlLine::Kind::Signal, .number = signal}.written());
}

int LocalExecutor::connect_to_steps(const PodId& pod) {
  Descriptor socket = unix_socket(state_.folder_of(pod) / pod::steps_socket, ::connect);
  // A supervisor that is waiting out a shortage would take any line for an order to stop.
  if (!socket && access(state_.scratch_of(pod).c_str(), F_OK) == 0)
    tell_supervisor(pod, pod::ControlLine{.kind = pod::ControlLine::Kind::HostSteps}.written());
  return socket.release();
}

void LocalExecutor::kill_processes_of(const PodId& pod) const {
  // A pod of format 1 has no scratch folder.
  const std::filesystem::path scratch = state_.scratch_of(pod);
  pod::kill_marked_processes({scratch, pod::PodFolder(state_.folder_of(pod)).path()});
}

void LocalExecutor::look_for_strays(Clock::time_point known_until) {
  // Strays that an earlier server found are older than what it then wrote.
  const std::filesystem::path found_before = state_.pods() / ".strays-since";
  if (std::int64_t ticks = 0; std::ifstream(found_before) >> ticks)
    known_until = Clock::time_point(Clock::duration(ticks));
  if (!changed_after(state_.pods() / latest_start_marker, known_until)) return;
  for (const auto& workload : std::filesystem::directory_iterator(state_.pods())) {
    if (!workload.is_directory() || !changed_after(workload, known_until)) continue;
    for (const auto& folder : std::filesystem::directory_iterator(workload)) {
      const auto pod = pod_of_folder(workload.path().filename(), folder.path().filename());
      if (pod && adopt(*pod)) strays_.insert(*pod);
    }
  }
  std::filesystem::remove(found_before);
  if (!watched_.empty()) std::ofstream(found_before) << known_until.time_since_epoch().count();
}

std::optional<Survey> LocalExecutor::survey(Clock::time_point known_until) {
  if (!has_looked_) look_for_strays(known_until);
  has_looked_ = true;
  if (!strays_changed_) return std::nullopt;
  Survey survey;
  for (const PodId& pod : strays_) {
    const pod::PodFolder folder(state_.folder_of(pod));
    const auto exit = folder.exit();
    const bool was_stopped =
        exit && (exit->interrupted || exit->code == pod::terminated_status || exit->code == pod::killed_status);
    Survey::Task& task = survey.tasks.emplace_back(folder.share());
    task.name = cat("stray-", std::hash<std::string>()(folder.path()));
    task.pod = pod;
    task.live = watched_.contains(pod);
    if (exit && !was_stopped) task.exit_code = exit->code;
  }
  strays_changed_ = false;
  return survey;
}

bool LocalExecutor::adopt(const PodId& pod) {
  if (watched_.contains(pod)) return true;
  const pod::PodFolder folder(state_.folder_of(pod));
  Descriptor control = open_control(folder);
  if (!control && !folder.was_started()) return false;
  report({.id = pod, .kind = Kind::Started, .at = folder.started_at().value_or(Clock::now())});
  if (control) {
    watch(pod, std::move(control));
  } else {
    PodEvent end = end_of(pod);
    if (end.kind == Kind::Lost) end.at = std::min(end.at, folder.last_seen());
    report(std::move(end));
  }
  return true;
}

void LocalExecutor::spawn(Launch pod) {
  if (pod::drop_unused_images(pod, options_.uses_all_images) && !std::exchange(has_mentioned_images_, true)) {
    log_warning(
        "the local executor runs each container's command on this machine; images are not used without --containers "
        "podman");
  }
  const PodId id = pod.id;
  const pod::PodFolder folder(state_.folder_of(id));
  const std::string what = "start pods in " + state_.pods().string();
  for (const auto& top : {state_.pods(), state_.scratch()}) {
    if (checked(pod::make_passage(top), what) > 0) spread_subfolders(top);
  }
  checked(pod::make_passage(folder.path().parent_path()), what);
  checked(pod::make_passage(folder.path()), what);
  const Descriptor marker(open((state_.pods() / latest_start_marker).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  futimens(marker.get(), nullptr);
  if (mkfifo(folder.control().c_str(), 0600) != 0 && errno != EEXIST) checked(-1, what);

  // The supervisor has the FIFO from the instant that it exists, so a restarted server can never miss it.
  const Descriptor reader(checked(open(folder.control().c_str(), O_RDWR | O_CLOEXEC), what));
  const std::string bytes = pod::encode({.folder = folder.path(),
                                         .scratch_folder = state_.scratch_of(id),
                                         .launch = std::move(pod),
                                         .cgroups = cgroups_,
                                         .log_limit_bytes = options_.log_limit_bytes,
                                         .own_user = own_user_,
                                         .most_processes = options_.most_processes,
                                         .own_path = own_path(),
                                         .berth_program = options_.berth_program});
  const Descriptor orders = memory_file(bytes, what);
  Descriptor control = open_control(folder);

  const auto now = Clock::now();
  // The supervisor would make this one itself, but here it costs no time.
  fork_server_.start_supervisor(reader, orders, [&] { pod::make_passage(state_.scratch_of(id).parent_path()); });
  watch(id, std::move(control));
  report({.id = id, .kind = Kind::Started, .at = now});
}

void LocalExecutor::watch(const PodId& pod, Descriptor control) {
  const auto entry = watched_.emplace(pod, std::move(control)).first;
  // No event is asked for: that the last reader has gone is always reported.
  epoll_event gone{.events = 0, .data = {.ptr = &*entry}};
  if (epoll_ctl(watcher_.get(), EPOLL_CTL_ADD, entry->second.get(), &gone) == 0) return;
  // So that it is adopted when it is next announced.
  watched_.erase(entry);
  checked(-1, "watch a pod");
}

PodEvent LocalExecutor::end_of(const PodId& pod) {
  strays_changed_ = strays_changed_ || strays_.contains(pod);
  const pod::PodFolder folder(state_.folder_of(pod));
  const auto exit = folder.exit();
  const auto temporary = state_.scratch_of(pod) / pod::temporary_folder;
  const PodUse used = exit ? exit->used : PodMeters::load(folder.path()).read();
  std::error_code unreadable;
  if (!exit || std::filesystem::exists(temporary, unreadable))
    cleaner_.clean(pod::PodCgroups(cgroups_, folder.path()), temporary);
  if (exit)
    return {.id = pod,
            .kind = Kind::Exited,
            .at = exit->at,
            .exit_code = exit->code,
            .out_of_memory = exit->out_of_memory,
            .machine_out_of_memory = exit->machine_out_of_memory,
            .interrupted = exit->interrupted,
            .used = used,
            .failure = pod::failure_to_start(folder.path(), exit->code)};
  kill_processes_of(pod);
  return {.id = pod, .kind = Kind::Lost, .at = Clock::now(), .used = used};
}

void LocalExecutor::report(PodEvent event) {
  // Nothing waits for the news of a start, so it may share a later commit.
  constexpr long patience_ns = 10'000'000;
  if (event.kind != Kind::Started || events_.empty()) set_bell(event.kind == Kind::Started ? patience_ns : 1);
  events_.push_back(std::move(event));
}

void LocalExecutor::set_bell(long nanoseconds) const {
  const itimerspec once{.it_value = {.tv_nsec = nanoseconds}};
  timerfd_settime(bell_.get(), 0, &once, nullptr);
}

std::vector<PodEvent> LocalExecutor::collect() {
  std::array<epoll_event, 256> ready{};
  const int count = epoll_wait(watcher_.get(), ready.data(), ready.size(), 0);
  for (const epoll_event& event : std::span(ready).first(static_cast<std::size_t>(std::max(count, 0)))) {
    if (!event.data.ptr) continue;
    const auto ended = watched_.extract(static_cast<decltype(watched_)::value_type*>(event.data.ptr)->first);
    epoll_ctl(watcher_.get(), EPOLL_CTL_DEL, ended.mapped().get(), nullptr);
    ended_.push_back(ended.key());
  }
  if (!events_.empty()) set_bell(0);
  // One whose record cannot be read now stays for the next call.
  for (; !ended_.empty(); ended_.pop_front()) events_.push_back(end_of(ended_.front()));
  return std::exchange(events_, {});
}

}  // namespace berth::local
