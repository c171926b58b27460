#include "tools/slurm/task_streams.h"

#include <filesystem>

#include "tools/slurm/syntax/translation.h"

namespace berth::slurm {

TaskStreams::TaskStreams(const Options& options, SlurmJob job, std::vector<SlurmJob::Writer> writers,
                         std::string directory)
    : options_(options), job_(std::move(job)), writers_(std::move(writers)), directory_(std::move(directory)) {
  const std::string input = options.text("input");
  if (options.has("pty")) return;
  const bool is_shared = input != "none" && !tells_apart(input);
  if (is_shared && !input.empty() && input != "all" && !parse_integer(input)) {
    input_file_ = Descriptor(checked(open(path_of(input, 0).c_str(), O_RDONLY | O_CLOEXEC), "read " + input));
  } else if (is_shared) {
    // In the background of a terminal, a read would stop this process.
    const pid_t foreground = tcgetpgrp(STDIN_FILENO);
    if (foreground < 0 || foreground == getpgrp()) shared_input_ = STDIN_FILENO;
  }
  // A file is there, and has been emptied, even if nothing is written to it.
  for (const StepStream stream : {StepStream::Output, StepStream::Errors}) {
    if (!tells_apart(pattern_of(stream))) descriptor_for(0, stream);
  }
}

std::string TaskStreams::pattern_of(StepStream stream) const {
  const std::string given = options_.text(stream == StepStream::Errors && options_.has("error") ? "error" : "output");
  return given == "none" ? "/dev/null" : given == "all" || given == "-" ? "" : given;
}

std::string TaskStreams::path_of(const std::string& pattern, int rank) const {
  return std::filesystem::path(directory_) / job_.file_name(pattern, writers_.at(static_cast<std::size_t>(rank)));
}

bool TaskStreams::tells_apart(const std::string& pattern) const {
  return job_.file_name(pattern, {.node = "a"}) != job_.file_name(pattern, {.node = "b", .node_number = 1, .task = 1});
}

TaskOrder TaskStreams::order_for(int rank) const {
  if (options_.has("pty"))
    return {.rank = rank, .output_file = "/dev/null", .error_file = "/dev/null", .has_terminal = rank == 0};
  const std::string input = options_.text("input");
  TaskOrder order{.rank = rank, .takes_input = this->input() >= 0 && parse_integer(input).value_or(rank) == rank};
  if (tells_apart(input)) order.input_file = path_of(input, rank);
  // Such a file may be on the node's own disk. Only srun puts labels on lines.
  for (const auto& [stream, file] :
       {std::pair(StepStream::Output, &order.output_file), {StepStream::Errors, &order.error_file}}) {
    if (tells_apart(pattern_of(stream)) && !options_.has("label")) *file = path_of(pattern_of(stream), rank);
  }
  return order;
}

int TaskStreams::descriptor_for(int rank, StepStream stream) {
  const std::string pattern = pattern_of(stream);
  // A number names the one task whose output is passed on.
  const auto chosen = parse_integer(pattern);
  if (pattern.empty() || chosen == rank) return stream == StepStream::Errors ? STDERR_FILENO : STDOUT_FILENO;
  const std::string path = chosen ? "/dev/null" : path_of(pattern, rank);
  if (!files_.contains(path)) files_.emplace(path, open_for_output(path, appends(options_)));
  return files_.at(path).get();
}

bool TaskStreams::write_first(int rank, StepStream stream, std::size_t count) {
  Unwritten& unwritten = unwritten_[{rank, stream}];
  const std::string label = options_.has("label") ? formatted("{:>{}}: ", rank, cat(writers_.size() - 1).size()) : "";
  std::string text;
  for (std::string_view rest = std::string_view(unwritten.text).substr(0, count); !rest.empty();) {
    const std::string_view line = label.empty() ? rest : rest.substr(0, std::min(rest.size() - 1, rest.find('\n')) + 1);
    text += cat(std::exchange(unwritten.is_in_mid_line, !line.ends_with('\n')) ? "" : label, line);
    rest.remove_prefix(line.size());
  }
  unwritten.text.erase(0, count);
  return text.empty() || write_all(descriptor_for(rank, stream), text) || errno == EPIPE;
}

bool TaskStreams::write(int rank, StepStream stream, std::string_view bytes) {
  constexpr std::size_t longest_line = 65536;
  const std::string& text = unwritten_[{rank, stream}].text += bytes;
  const std::size_t lines = text.rfind('\n') + 1;
  const bool keeps_lines_whole =
      writers_.size() > 1 && !options_.has("unbuffered") && text.size() - lines < longest_line;
  return write_first(rank, stream, keeps_lines_whole ? lines : text.size());
}

void TaskStreams::finish(int rank) {
  for (const StepStream stream : {StepStream::Output, StepStream::Errors}) {
    Unwritten& unwritten = unwritten_[{rank, stream}];
    if (options_.has("label") && (unwritten.is_in_mid_line || !unwritten.text.empty())) unwritten.text += '\n';
    write_first(rank, stream, std::string::npos);
  }
}

}  // namespace berth::slurm
