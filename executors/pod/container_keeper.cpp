#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <csignal>

#include "base/child_process.h"
#include "base/job_variables.h"
#include "base/log_notices.h"
#include "base/lookup.h"
#include "executors/pod/launch_codec.h"
#include "executors/pod/podman_words.h"
#include "executors/pod/processes.h"
#include "executors/pod/rules.h"

namespace berth::pod {
namespace {

using Words = std::vector<std::string>;

void say(const std::string& notice) { write_all(STDERR_FILENO, formatted("berth: {}\n", notice)); }

class Keeper {
 public:
  explicit Keeper(const ContainerHost& host) : host_(host) {
    // Podman's processes detach themselves, and must stay below this one.
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    std::tie(inits_end_, to_init_) = make_pipe(O_NONBLOCK);
  }
  Keeper(const Keeper&) = delete;
  Keeper& operator=(const Keeper&) = delete;
  ~Keeper() { kill_descendants(); }

  int keep(const Container& container, const Descriptor& listener) {
    const std::string& image = container.program.image;
    if (!fetch(container.program)) return give_up(cat(pull_failure_notice, image));
    const auto monitor = start(container, listener);
    const int status = monitor ? await(*monitor) : 0;
    if (monitor && WIFEXITED(status)) return shell_status(status);
    const int result = monitor ? killed_status : give_up(cat(container_failure_notice, image));
    remove({name_of_container(container.number)});
    return result;
  }

  void remove(const Words& names) {
    Words words{"rm", "--force", "--time=0", "--ignore"};
    words.insert(words.end(), names.begin(), names.end());
    podman(words);
  }

  [[nodiscard]] std::string name_of_container(std::size_t number) const {
    return formatted("berth-{:x}-{}", std::hash<std::string>()(temporary_folder_), number);
  }

 private:
  int give_up(const std::string& what) const {
    if (is_stopped_) return terminated_status;
    say(formatted("{}: {}", what, complaint_));
    return cannot_start_status;
  }

  bool fetch(const Program& program) {
    if (program.pull != Program::Pull::Always) {
      const int status = podman({"image", "exists", "--", program.image});
      if (status != 1 || is_stopped_) return status == 0 && !is_stopped_;
    }
    complaint_ = "the node does not have it, and its imagePullPolicy is Never";
    if (program.pull == Program::Pull::Never) return false;
    say(cat(pulling_notice, program.image));
    if (podman({"pull", "--quiet", "--", program.image}) != 0 || is_stopped_) return false;
    say("pulled the image " + program.image);
    return true;
  }

  std::vector<Mount> mounts_of(const Container& container, Environment& environment) const {
    // Ranks that share a node talk through the first.
    std::vector<Mount> mounts{{.source = "/dev/shm", .target = "/dev/shm"},
                              {.source = host_.berth_program, .target = program_in_container, .read_only = true}};
    environment[program_variable] = program_in_container;
    if (const std::string* site = lookup(environment, site_variable); site && site->starts_with("unix:")) {
      // Its folder, since each server makes the socket anew.
      const std::filesystem::path socket = site->substr(site->find(':') + 1);
      std::error_code missing;
      if (exists(socket.parent_path(), missing))
        mounts.push_back({.source = socket.parent_path(), .target = site_in_container, .read_only = true});
      environment[site_variable] = formatted("unix:{}/{}", site_in_container, socket.filename().string());
    }
    for (const std::string& folder : host_.folders) mounts.push_back({.source = folder, .target = folder});
    for (Mount mount : container.program.mounts) {
      const bool goes_with_pod = !mount.source.starts_with('/');
      if (goes_with_pod) mount.source = formatted("{}/.volumes/{}", temporary_folder_, mount.source);
      // If that fails, podman says what is missing.
      if (std::error_code failed; goes_with_pod || mount.creates_source)
        std::filesystem::create_directories(mount.source, failed);
      mounts.push_back(std::move(mount));
    }
    return mounts;
  }

  /// Returns podman's monitor of the container, which removes it when it has ended, and exits with its status.
  std::optional<pid_t> start(const Container& container, const Descriptor& listener) {
    InitOrders orders{.container = container,
                      .environment = environment_,
                      .umask = static_cast<int>(umask(022)),
                      .out_of_memory_rank = read_file("/proc/self/oom_score_adj")};
    const std::vector<Mount> mounts = mounts_of(container, orders.environment);
    const Descriptor encoded = memory_file(encode(orders), "start a container");
    std::vector<int> passed{encoded.get(), inits_end_.get(), STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO};
    if (listener) passed.push_back(listener.get());
    const Words words = podman_run_words(container, name_of_container(container.number), host_.berth_program, mounts);
    return podman(words, passed) == 0 ? child_named("conmon") : std::nullopt;
  }

  /// Podman keeps a user's namespaces in a process that ends with the pod that happened to start it. It then joins
  /// those of a container. But if all of them were killed too, it refuses to work until it is told to forget them.
  int podman(const Words& words, const std::vector<int>& passed = {}) {
    int status = call_podman(words, passed);
    const auto says = [&](std::string_view text) { return status != 0 && complaint_.find(text) != std::string::npos; };
    if (!says("invalid internal status") && !says("re-exec")) return status;
    // Forgetting would stop a container that another pod has started meanwhile.
    const Descriptor turn(open(host_.home.c_str(), O_RDONLY | O_CLOEXEC));
    flock(turn.get(), LOCK_EX);
    status = call_podman(words, passed);
    if (!says("could not find any running process")) return status;
    call_podman({"system", "migrate"}, {});
    return call_podman(words, passed);
  }

  /// Returns its exit status, and keeps its last words.
  int call_podman(const Words& words, const std::vector<int>& passed) {
    const Descriptor errors = memory_file("", "start a container");
    const Descriptor nothing(checked(open("/dev/null", O_RDWR | O_CLOEXEC), "open /dev/null"));
    std::vector<int> descriptors{nothing.get(), nothing.get(), errors.get()};
    descriptors.insert(descriptors.end(), passed.begin(), passed.end());
    // The job's own variables could change what podman does.
    Environment own{{"HOME", host_.home}, {"PATH", host_.path}};
    if (const std::string* folder = lookup(environment_, pod_folder_variable)) own[pod_folder_variable] = *folder;
    const pid_t child = start_tool(podman_command(words), own, descriptors);
    puller_ = words.front() == "pull" ? child : 0;
    const int status = shell_status(await(child));
    puller_ = 0;

    lseek(errors.get(), 0, SEEK_SET);
    const std::string said(trim(read_all(errors.get(), "what podman said")));
    std::string_view line = std::string_view(said).substr(said.rfind('\n') + 1);
    for (const std::string_view opening : {"Error: ", "berth: "}) {
      if (line.starts_with(opening)) line.remove_prefix(opening.size());
    }
    complaint_ = line.empty() ? cat("podman exited with ", status) : shortened(line, 600);
    return status;
  }

  /// Returns its wait status. Signals go on to the init, whether or not it is there yet.
  int await(pid_t child) {
    for (;;) {
      int status = 0;
      if (waitpid(child, &status, WNOHANG) != 0) return status;
      pollfd ready{signals_.get(), POLLIN, 0};
      poll(&ready, 1, -1);
      for (signalfd_siginfo signal{}; read(signals_.get(), &signal, sizeof signal) > 0;) pass_on(signal);
    }
  }

  void pass_on(const signalfd_siginfo& signal) {
    const auto number = static_cast<int>(signal.ssi_signo);
    // A supervisor queues the signals that are meant for the pod's command.
    const bool is_queued = signal.ssi_code == SI_QUEUE;
    if (!is_queued && contains(std::array{SIGCHLD, SIGPIPE, SIGCONT}, number)) return;
    const bool stops = number == SIGTERM && !is_queued;
    is_stopped_ = is_stopped_ || stops;
    if (stops && puller_ > 0) kill(puller_, SIGKILL);
    const char byte = stops ? stop_byte : static_cast<char>(number);
    std::ignore = write(to_init_.get(), &byte, 1);
  }

  const ContainerHost& host_;
  const Environment environment_ = process_environment();
  const std::string temporary_folder_ = environment_.at("BERTH_TMPDIR");
  Descriptor signals_ = watch_all_signals();
  Descriptor inits_end_;
  Descriptor to_init_;
  pid_t puller_ = 0;
  bool is_stopped_ = false;
  std::string complaint_;
};

}  // namespace

int keep_container(const Container& container, const ContainerHost& host, const Descriptor& listener) {
  prctl(PR_SET_NAME, "berth-container");
  return Keeper(host).keep(container, listener);
}

void remove_containers(std::size_t count, const ContainerHost& host) {
  Keeper keeper(host);
  Words names;
  for (std::size_t number = 0; number < count; ++number) names.push_back(keeper.name_of_container(number));
  keeper.remove(names);
}

}  // namespace berth::pod
