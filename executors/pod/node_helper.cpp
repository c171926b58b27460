#include "executors/pod/node_helper.h"

#include <span>
#include <thread>

#include "base/job_variables.h"
#include "base/unix_socket.h"
#include "executors/pod/launch_codec.h"
#include "executors/pod/step_host.h"
#include "executors/pod/write_order.h"

namespace berth::pod {
namespace {

int host_at(const std::filesystem::path& door, bool is_main_program) {
  const int status =
      host_steps(listen_for_steps(door), {.is_main_program = is_main_program, .passes_sigterm_on = true});
  unlink((door / steps_socket).c_str());
  return status;
}

/// The arguments are those of pod_script(): the container, the user's home, a PATH, the pod's folder, and the command.
int keep_container_for_script(std::span<const std::string> arguments) {
  Container container = decode_container(arguments[0]);
  const std::filesystem::path folder = arguments[3];
  const std::filesystem::path door = canonical(folder / "door");
  std::ranges::copy(split(process_environment()[file_variables_variable], ','),
                    std::back_inserter(container.overrides));
  unsetenv(file_variables_variable);
  container.program.command.assign(arguments.begin() + 4, arguments.end());
  const bool hosts_steps = container.steps != StepHosting::None;
  return keep_container(container,
                        {.home = arguments[1],
                         .path = arguments[2],
                         .berth_program = std::filesystem::read_symlink("/proc/self/exe"),
                         .folders = {folder, door}},
                        hosts_steps ? listen_for_steps(door) : Descriptor());
}

void copy_to_the_end(int from, int to) {
  std::array<char, 65536> block;
  for (ssize_t count = 0; (count = read(from, block.data(), block.size())) > 0 &&
                          write_all(to, {block.data(), static_cast<std::size_t>(count)});)
    continue;
}

int bridge_to(const std::filesystem::path& door) {
  Descriptor socket;
  for (int tries = 0; !(socket = unix_socket(door / steps_socket, ::connect)); ++tries) {
    if (tries == 250) return try_again_status;
    write_all(Descriptor(open((door / door_bell).c_str(), O_WRONLY | O_NONBLOCK)).get(), "\n");
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  fcntl(socket.get(), F_SETFL, 0);
  std::thread([number = socket.get()] {
    copy_to_the_end(STDIN_FILENO, number);
    shutdown(number, SHUT_WR);
  }).detach();
  copy_to_the_end(socket.get(), STDOUT_FILENO);
  _exit(0);
}

int copy_in_order() {
  // As the script has numbered them.
  constexpr std::array reading_ends{3, 4};
  constexpr std::array writing_ends{5, 6};
  constexpr int ready = 8;
  for (const int end : writing_ends) hold_one_write_at_a_time(Descriptor(end).get());
  const Arrivals arrivals(reading_ends);
  write_all(Descriptor(ready).get(), "\n");

  OrderFile order(order_log);
  LogSizes sizes{};
  std::array<char, 65536> block;
  for (const int end : reading_ends) fcntl(end, F_SETFL, O_NONBLOCK);
  for (std::array is_open{true, true}; is_open[0] || is_open[1];) {
    for (const auto [stream, is_last] : arrivals.take(-1)) {
      ssize_t count = 0;
      // A second read could take a write that came after one to the other pipe.
      for (bool more = true; more && (count = read(reading_ends.at(stream), block.data(), block.size())) > 0;
           more = is_last || count == std::ssize(block)) {
        order.turn_to(stream, sizes);
        write_all(STDOUT_FILENO + static_cast<int>(stream), {block.data(), static_cast<std::size_t>(count)});
        sizes.at(stream) += count;
      }
      is_open.at(stream) = !is_last;
    }
  }
  return 0;
}

}  // namespace

int run_node_helper(const std::vector<std::string>& arguments) {
  const std::string task = arguments.empty() ? "" : arguments.front();
  if (task == "host" && arguments.size() >= 2) return host_at(arguments[1], arguments.size() > 2);
  if (task == "bridge" && arguments.size() == 2) return bridge_to(arguments[1]);
  if (task == "container" && arguments.size() >= 5) return keep_container_for_script(std::span(arguments).subspan(1));
  if (task == "--") return run_container_init({arguments.begin() + 1, arguments.end()});
  if (task == "order") return copy_in_order();
  throw Error(Error::Code::Invalid, "this is not for people to call, or the server's berth is newer than this one");
}

}  // namespace berth::pod
