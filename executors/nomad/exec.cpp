#include "executors/nomad/exec.h"

#include "base/log.h"
#include "base/step_frames.h"
#include "base/unix_socket.h"
#include "executors/pod/node_helper.h"
#include "http/secrets.h"

namespace berth::nomad {
namespace {

/// Nomad does not take the end of the connection for this.
constexpr const char* end_of_input = R"({"stdin":{"close":true}})";

/// Nomad tells of a command's end only once its input is closed, so one whose input stays open says so itself. The
/// pause lets its last output go first. And only the second write to a server that has died ends Nomad's side of it.
constexpr std::string_view end_mark = "berth-exec-ended ";

std::string announcing_its_end(const std::string& command) {
  return formatted("({}); status=$?; echo >&2; sleep 0.2; echo {}$status >&2", command, end_mark);
}

/// Returns whether it has come.
bool take_end_mark(Exec::Outcome& outcome) {
  const auto mark = outcome.errors.rfind(end_mark);
  if (mark == std::string::npos || !outcome.errors.ends_with('\n')) return false;
  outcome.exit_code = parse_integer(trim(std::string_view(outcome.errors).substr(mark + end_mark.size())));
  outcome.errors.erase(mark);
  return true;
}

std::string input_message(std::string_view bytes) { return Json{{"stdin", {{"data", http::base64(bytes)}}}}.dump(); }

/// Returns what the command has written to stdout.
std::string read_message(std::string_view text, Exec::Outcome& outcome) {
  constexpr std::size_t most_error_bytes = 1000;
  const Json message = Json::parse(text, nullptr, false);
  if (at(message, "/exited") == true) outcome.exit_code = static_cast<int>(number_at(message, "/result/exit_code"));
  outcome.errors += http::from_base64(string_at(message, "/stderr/data")).value_or("");
  if (outcome.errors.size() > most_error_bytes) outcome.errors.erase(0, outcome.errors.size() - most_error_bytes);
  return http::from_base64(string_at(message, "/stdout/data")).value_or("");
}

/// Empty if another try may do better.
std::string lasting_failure(const Exec::Outcome& outcome) {
  if (outcome.is_refused) return exec_refusal;
  const bool has_complained =
      outcome.exit_code > 0 && outcome.exit_code != pod::try_again_status && !trim(outcome.errors).empty();
  return has_complained ? valid_text(std::string(trim(outcome.errors))) : "";
}

}  // namespace

Exec::Exec(const Api& api, const std::string& allocation_id, const std::string& command, const std::string& input) {
  std::tie(socket_, unused_end_) = socket_pair();
  std::vector<std::string> opening{end_of_input};
  if (!input.empty()) opening.insert(opening.begin(), input_message(input));
  start(api, allocation_id, command, std::move(opening));
}

Exec::Exec(const Api& api, const std::string& allocation_id, const std::string& command, Descriptor socket)
    : socket_(std::move(socket)) {
  start(api, allocation_id, announcing_its_end(command), {});
}

void Exec::start(const Api& api, const std::string& allocation_id, const std::string& command,
                 std::vector<std::string> opening) {
  Descriptor copy(checked(fcntl(socket_.get(), F_DUPFD_CLOEXEC, 0), "talk to Nomad"));
  outcome_ = std::async(std::launch::async, [this, &api, allocation_id, command, opening = std::move(opening),
                                             copy = std::move(copy)]() mutable {
    Outcome outcome;
    const auto unwrap = [&](std::string_view text) {
      std::string output = read_message(text, outcome);
      if (take_end_mark(outcome)) shutdown(socket_.get(), SHUT_RD);
      return output;
    };
    const http::Messages messages{
        .opening = std::move(opening), .closing = end_of_input, .wrap = input_message, .unwrap = unwrap};
    const std::string last_words = api.exec(allocation_id, command, messages, std::move(copy));
    outcome.is_refused = last_words.find("Permission denied") != std::string::npos;
    if (!outcome.exit_code && !last_words.empty())
      log_warning(formatted("cannot enter the allocation {}: {}", allocation_id, last_words));
    if (std::string why = lasting_failure(outcome); !why.empty()) {
      const std::string frame = Frame{.kind = Frame::Kind::Failure, .bytes = std::move(why)}.encoded();
      send(socket_.get(), frame.data(), frame.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    }
    shutdown(socket_.get(), SHUT_RDWR);
    return outcome;
  });
}

Exec::~Exec() {
  shutdown(socket_.get(), SHUT_RDWR);
  outcome_.wait();
}

std::optional<Exec::Outcome> Exec::outcome() const {
  return outcome_.wait_for(std::chrono::seconds(0)) == std::future_status::ready ? std::optional(outcome_.get())
                                                                                 : std::nullopt;
}

}  // namespace berth::nomad
