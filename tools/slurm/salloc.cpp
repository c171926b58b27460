#include <spawn.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>

#include "base/argument_vector.h"
#include "base/child_process.h"
#include "base/job_variables.h"
#include "base/signals.h"
#include "tools/slurm/allocation.h"
#include "tools/slurm/commands.h"
#include "tools/slurm/links.h"
#include "tools/slurm/task_orders.h"

namespace berth::slurm {
namespace {

pid_t start_here(Words command, const JobView& job, const sigset_t& blocked_before) {
  auto variables = job.for_programs().variables();
  variables.merge(environment_for_another_job());
  for (const auto& each : process_environment()) {
    if (each.first.starts_with("BERTH_")) variables.insert(each);
  }
  put_links_on_path(variables);
  Words environment;
  for (const auto& [name, value] : variables) environment.push_back(cat(name, '=', value));
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &blocked_before);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t child = 0;
  errno = posix_spawnp(&child, command[0].c_str(), nullptr, &attributes, argument_vector(command).data(),
                       argument_vector(environment).data());
  return checked(errno == 0 ? child : -1, "run " + command[0]);
}

/// The terminal's signals reach the command by themselves, and others are passed on.
int run_here(Context& context, const Options& options, Allocation& allocation, const JobView& job) {
  sigset_t taken;
  sigset_t before;
  sigemptyset(&taken);
  for (const int signal : {SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGTTOU})
    sigaddset(&taken, signal);
  pthread_sigmask(SIG_BLOCK, &taken, &before);
  const std::string shell = tools::variable("SHELL").empty() ? "/bin/sh" : tools::variable("SHELL");
  const pid_t child = start_here(options.operands.empty() ? Words{shell} : options.operands, job, before);
  int status = 0;
  for (bool has_told = false; waitpid(child, &status, WNOHANG) == 0;) {
    const timespec second{.tv_sec = 1, .tv_nsec = 0};
    const int signal = sigtimedwait(&taken, nullptr, &second);
    if (contains(std::array{SIGTERM, SIGHUP, SIGUSR1, SIGUSR2}, signal)) kill(child, signal);
    if (!allocation.is_revoked() || std::exchange(has_told, true)) continue;
    context.tell(formatted("Job allocation {} has been revoked.", allocation.id()));
    if (options.has("kill-command"))
      kill(child, parse_signal(options.text("kill-command")).value_or(options.operands.empty() ? SIGHUP : SIGTERM));
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return shell_status(status);
}

}  // namespace

int salloc(Context& context, const Words& words) {
  const Options options = overlaid(options_from_variables(Asker::Salloc), parse_job_options(Asker::Salloc, words));
  if (context.answers_about_itself(options, options_as_help(Asker::Salloc))) return 0;
  const bool stays = options.has("no-shell");
  Allocation allocation(context, options, stays ? "no-shell" : "interactive", stays);
  const JobView job = allocation.await(options);
  if (!options.has("quiet")) context.tell(cat("Granted job allocation ", allocation.id()));
  if (stays) return 0;
  if (options.has("chdir")) std::filesystem::current_path(options.text("chdir"));
  const int status = run_here(context, options, allocation, job);
  if (!options.has("quiet")) context.tell(cat("Relinquishing job allocation ", allocation.id()));
  allocation.release(status);
  return status;
}

}  // namespace berth::slurm
