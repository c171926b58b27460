#include <sys/signalfd.h>
#include <sys/stat.h>

#include <csignal>
#include <list>
#include <nlohmann/json.hpp>
#include <set>

#include "base/argument_vector.h"
#include "base/child_process.h"
#include "base/resource_limits.h"
#include "base/unix_socket.h"
#include "tools/slurm/commands.h"
#include "tools/slurm/task_orders.h"

namespace berth::slurm {
namespace {

void set_variable(const char* name, const std::string& value) { setenv(name, value.c_str(), 1); }

/// Those at these places among the pod's.
std::string some_gpus(const char* variable, const std::vector<int>& places) {
  const Words all = split(tools::variable(variable), ',');
  Words chosen;
  for (const int place : places) {
    if (place < std::ssize(all)) chosen.push_back(all[static_cast<std::size_t>(place)]);
  }
  return join(places.empty() ? all : chosen, ",");
}

/// Its exit status is the errno if it cannot be run.
[[noreturn]] void become_task(Words command, const TaskOrders& orders, std::size_t local) {
  const TaskOrder& order = orders.tasks[local];
  set_variable("SLURM_PROCID", cat(order.rank));
  set_variable("SLURM_LOCALID", cat(local));
  set_variable("SLURM_TASK_PID", cat(getpid()));
  set_variable("SLURM_LAUNCH_NODE_IPADDR", tools::variable("BERTH_MASTER_ADDR"));
  if (orders.serves_pmi) set_variable("PMI_RANK", cat(order.rank));
  for (const char* name : {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"}) {
    if (tools::variable(name).empty()) continue;
    set_variable("SLURM_STEP_GPUS", some_gpus(name, orders.gpus));
    set_variable(name, some_gpus(name, order.gpus));
  }
  for (const auto& [name, most] : orders.limits) {
    const ResourceLimit* known = find_by(resource_limits, &ResourceLimit::name, name);
    rlimit limit{};
    if (!known || getrlimit(known->resource, &limit) != 0) continue;
    limit.rlim_cur = std::min(static_cast<rlim_t>(most), limit.rlim_max);
    setrlimit(known->resource, &limit);
  }
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  const auto words = argument_vector(command);
  execvp(words[0], words.data());
  // Slurm also looks in the present folder.
  if (errno == ENOENT) execv(words[0], words.data());
  const int cause = errno;
  dprintf(STDERR_FILENO, "srun: error: execve(): %s: %m\n", words[0]);
  _exit(cause);
}

class TaskHost {
 public:
  TaskHost(Words command, TaskOrders orders) : command_(std::move(command)), orders_(std::move(orders)) {}

  int run() {
    for (std::size_t local = orders_.tasks.size(); local-- > 0;) start(local);
    while (!tasks_.empty()) wait();
    return status_;
  }

 private:
  struct Task {
    int rank = 0;
    pid_t process = 0;
    Descriptor input{};
    std::int64_t input_taken = 0;
    std::array<Descriptor, 2> outputs{Descriptor(), Descriptor()};
    Descriptor pmi{};
  };

  /// The step's signals go to the whole process group, and are meant for the tasks alone.
  static Descriptor watch_children() {
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_BLOCK, &signals, nullptr);
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    return Descriptor(checked(signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC), "watch the tasks"));
  }

  /// Returns the task's end. Tasks may share a file, which only the first empties.
  Descriptor connect_output(const std::string& file, Descriptor& own_end) {
    if (!file.empty()) return open_for_output(file, !opened_.insert(file).second || orders_.appends);
    auto [reading, writing] = make_pipe();
    own_end = std::move(reading);
    fcntl(own_end.get(), F_SETFL, O_NONBLOCK);
    return std::move(writing);
  }

  void start(std::size_t local) {
    const TaskOrder& order = orders_.tasks[local];
    if (order.has_terminal) become_task(command_, orders_, local);
    Task& task = tasks_.emplace_back(Task{.rank = order.rank});
    std::array its_ends{Descriptor(), connect_output(order.output_file, task.outputs[0]),
                        connect_output(order.error_file, task.outputs[1])};
    if (order.takes_input)
      std::tie(its_ends[0], task.input) = make_pipe();
    else
      its_ends[0] =
          Descriptor(checked(open(order.input_file.c_str(), O_RDONLY | O_CLOEXEC), "read " + order.input_file));
    fcntl(task.input.get(), F_SETFL, O_NONBLOCK);
    Descriptor its_pmi;
    if (orders_.serves_pmi) std::tie(task.pmi, its_pmi) = socket_pair();
    task.process = checked(fork(), "start a task");
    if (task.process > 0) return;
    for (std::size_t i = 0; i < its_ends.size(); ++i) dup2(its_ends.at(i).get(), static_cast<int>(i));
    if (its_pmi) set_variable("PMI_FD", cat(dup(its_pmi.get())));
    become_task(command_, orders_, local);
  }

  static void send(const Frame& frame) { write_all(STDOUT_FILENO, frame.encoded()); }

  /// Returns whether there was anything.
  static bool pass_on(Descriptor& source, Frame frame) {
    std::array<char, 65536> block;
    const ssize_t count = source ? read(source.get(), block.data(), block.size()) : -1;
    if (count == 0 || (count < 0 && errno != EAGAIN)) source = Descriptor();
    if (count <= 0) return false;
    frame.bytes.assign(block.data(), static_cast<std::size_t>(count));
    send(frame);
    return true;
  }

  static bool pass_output(Task& task, std::size_t stream) {
    return pass_on(task.outputs.at(stream), {.kind = task_frame::data,
                                             .stream = stream == 0 ? StepStream::Output : StepStream::Errors,
                                             .number = task.rank});
  }

  void read_frames() {
    std::array<char, 65536> block;
    const ssize_t count = read(STDIN_FILENO, block.data(), block.size());
    if (count <= 0) has_srun_ = false;
    if (count > 0) frames_.add({block.data(), static_cast<std::size_t>(count)});
    while (const auto frame = frames_.next()) {
      if (frame->kind == task_frame::data) input_ += frame->bytes;
      has_input_ended_ = has_input_ended_ || frame->kind == task_frame::end_of_input;
      const Task* task = frame->kind == task_frame::pmi ? find_by(tasks_, &Task::rank, frame->number) : nullptr;
      if (task) write_all(task->pmi.get(), frame->bytes);
    }
  }

  void pass_input() {
    const std::int64_t end = input_start_ + std::ssize(input_);
    std::int64_t taken_by_all = end;
    for (Task& task : tasks_) {
      const std::string_view rest =
          task.input ? std::string_view(input_).substr(static_cast<std::size_t>(task.input_taken - input_start_))
                     : std::string_view();
      const ssize_t count = rest.empty() ? 0 : write(task.input.get(), rest.data(), rest.size());
      task.input_taken += std::max<ssize_t>(0, count);
      if ((count < 0 && errno != EAGAIN) || (has_input_ended_ && task.input_taken == end)) task.input = Descriptor();
      if (task.input) taken_by_all = std::min(taken_by_all, task.input_taken);
    }
    if (taken_by_all == input_start_) return;
    input_.erase(0, static_cast<std::size_t>(taken_by_all - std::exchange(input_start_, taken_by_all)));
    send({.kind = task_frame::taken, .number = taken_by_all});
  }

  void reap() {
    for (signalfd_siginfo signal{}; read(children_.get(), &signal, sizeof signal) > 0;) continue;
    std::erase_if(tasks_, [this](Task& task) {
      int status = 0;
      if (waitpid(task.process, &status, WNOHANG) <= 0) return false;
      // What it has left running may write on for ever, so no more is read than a pipe can have held.
      for (const std::size_t stream : {0U, 1U}) {
        for (int blocks = 0; blocks < 16 && pass_output(task, stream);) ++blocks;
      }
      send({.kind = task_frame::exit, .number = task.rank, .bytes = cat(status)});
      status_ = std::max(status_, shell_status(status));
      return true;
    });
  }

  void wait() {
    std::vector<pollfd> sources{{has_srun_ ? STDIN_FILENO : -1, POLLIN, 0}, {children_.get(), POLLIN, 0}};
    for (const Task& task : tasks_) {
      const bool has_input = task.input_taken < input_start_ + std::ssize(input_);
      sources.insert(sources.end(), {{task.outputs[0].get(), POLLIN, 0},
                                     {task.outputs[1].get(), POLLIN, 0},
                                     {task.pmi.get(), POLLIN, 0},
                                     {has_input ? task.input.get() : -1, POLLOUT, 0}});
    }
    poll(sources.data(), sources.size(), -1);
    auto source = sources.begin() + 2;
    for (Task& task : tasks_) {
      if (source[0].revents != 0) pass_output(task, 0);
      if (source[1].revents != 0) pass_output(task, 1);
      if (source[2].revents != 0) pass_on(task.pmi, {.kind = task_frame::pmi, .number = task.rank});
      source += 4;
    }
    if (sources[0].revents != 0) read_frames();
    if (sources[1].revents != 0) reap();
    pass_input();
  }

  Words command_;
  TaskOrders orders_;
  Descriptor children_ = watch_children();
  std::list<Task> tasks_;
  std::set<std::string> opened_;
  FrameReader frames_;
  std::string input_;  ///< What some task has not taken yet.
  std::int64_t input_start_ = 0;
  bool has_input_ended_ = false;
  bool has_srun_ = true;
  int status_ = 0;
};

}  // namespace

int host_tasks(Context& /*context*/, const Words& words) {
  const Json tree = Json::parse(tools::variable(task_orders_variable), nullptr, false);
  if (!tree.is_object() || words.empty()) throw Refusal("this is for srun to call");
  unsetenv(task_orders_variable);
  // Each task takes four descriptors. The tasks get the limit of their srun.
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  auto orders = from_tree<TaskOrders>(tree);
  umask(static_cast<mode_t>(orders.umask));
  return TaskHost(words, std::move(orders)).run();
}

}  // namespace berth::slurm
