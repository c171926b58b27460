#include <filesystem>
#include <iostream>

#include "base/descriptor.h"
#include "tools/berth/job_site.h"
#include "tools/berth/watch.h"
#include "tools/slurm/allocation.h"
#include "tools/slurm/commands.h"
#include "tools/slurm/job_view.h"
#include "tools/slurm/links.h"

namespace berth::slurm {
namespace {

struct BatchScript {
  std::string text;
  Words command;
  std::string title;
  bool is_a_file = false;
};

std::string read_batch_script(const std::string& path) {
  constexpr std::size_t largest_bytes = 256 << 10;
  const Descriptor file(path.empty() ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throw Refusal(formatted("Unable to open file {}: {}", path, std::generic_category().message(errno)));
  std::string text(without_byte_order_mark(read_all(file.get(), path.empty() ? "stdin" : path, largest_bytes + 1)));
  if (trim(text).empty()) throw Refusal("Batch script is empty!");
  if (!text.starts_with("#!") || contains(text, '\0'))
    throw Refusal(
        "This does not look like a batch script. It has to be text whose first line starts with #! and the path of an "
        "interpreter, as in: #!/bin/sh");
  if (text.size() > largest_bytes) throw Refusal("Batch script is larger than 256 KiB");
  if (text.find("\r\n") != std::string::npos)
    throw Refusal(
        "Batch script contains DOS line breaks (\\r\\n); dos2unix mends that, and berth submit takes it as it is");
  return text;
}

BatchScript script_in(const Options& options) {
  if (options.has("wrap") && !options.operands.empty())
    throw Refusal("Script arguments not permitted with --wrap option");
  if (options.has("wrap"))
    return {.text = formatted("#!/bin/sh\n{}\n", options.text("wrap")), .command = {"wrap"}, .title = "wrap"};
  if (options.operands.empty()) return {.text = read_batch_script(""), .command = {"sbatch"}, .title = "sbatch"};
  const std::filesystem::path path = options.operands.front();
  BatchScript script{
      .text = read_batch_script(path), .command = options.operands, .title = path.filename(), .is_a_file = true};
  script.command.front() = std::filesystem::absolute(path).lexically_normal();
  return script;
}

Options options_in(const BatchScript& script) {
  Words words;
  for (const Directive& directive : directives_in(script.text))
    std::ranges::copy(directive.words, std::back_inserter(words));
  Options options = parse_job_options(Asker::Sbatch, words);
  if (!options.operands.empty())
    throw Refusal("Invalid directive found in batch script: " + options.operands.front(), unreadable_status);
  if (options.has("wrap")) throw Refusal("Invalid directive found in batch script: --wrap", unreadable_status);
  return options;
}

void complete_batch_job(const Context& context, const Options& options, const BatchScript& script, Job& job) {
  job.script = script.text;
  job.command = script.command;
  if (job.title.empty()) job.title = script.title;
  job.notes["batch"] = script.is_a_file ? "file" : "inline";
  job.requeue = job.requeue.value_or(true);
  job.sealed_environment = exported(options, environment_for_another_job());
  job.sealed_environment.insert({{"TMPDIR", "/tmp"}, {"ENVIRONMENT", "BATCH"}});
  if (!put_links_on_path(job.sealed_environment) && (job.pods > 1 || script.text.find("srun") != std::string::npos))
    context.warn("the script will not find berth's srun; put it on your PATH with: berth slurm link DIR");
  tools::take_from_shell(job);
  if (uppercase(options.text("propagate")) == "NONE") job.limits.clear();
  const auto file = [&](const char* name) { return options.text(name) == "none" ? "/dev/null" : options.text(name); };
  job.input_file = file("input");
  job.output_file = !file("output").empty() ? file("output") : job.array.empty() ? "slurm-%j.out" : "slurm-%A_%a.out";
  job.error_file = file("error");
  job.truncates_output = !appends(options);
}

/// The greatest of an array's, and 1 for what has no status of its own.
int wait_for_batch_job(Context& context, const Submitted& submitted) {
  int status = 0;
  for (const WorkloadRecord& task :
       context.session().reader().workloads({.name = submitted.name.name, .space = submitted.name.space})) {
    const WorkloadRecord end = tools::watch_until_finished(context.session(), task, {});
    const int own = end.exit_code.value_or(0);
    status = std::max(status, state_of(end) == WorkloadState::Succeeded ? 0 : own > 0 && signal_in(own) == 0 ? own : 1);
  }
  return status;
}

}  // namespace

int sbatch(Context& context, const Words& words) {
  const Options typed = parse_job_options(Asker::Sbatch, words);
  if (context.answers_about_itself(typed, options_as_help(Asker::Sbatch))) return 0;
  const BatchScript script = script_in(typed);
  const Options options = overlaid(
      overlaid(typed.has("wrap") ? Options() : options_in(script), options_from_variables(Asker::Sbatch)), typed);
  if (script.text.find("\n#PBS ") != std::string::npos && !options.has("ignore-pbs"))
    context.warn("#PBS lines are ignored");
  const Submitted submitted =
      context.submit(options, [&](Job& job) { complete_batch_job(context, options, script, job); });
  if (submitted.outlook) return tell_outlook(context, submitted);
  if (options.has("parsable"))
    std::cout << submitted.id << std::endl;
  else if (!options.has("quiet"))
    std::cout << "Submitted batch job " << submitted.id << std::endl;
  return options.has("wait") ? wait_for_batch_job(context, submitted) : 0;
}

}  // namespace berth::slurm
