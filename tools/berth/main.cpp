#include <berth/database.h>
#include <berth/executors.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <iostream>

#include "tools/berth/commands.h"

namespace berth::tools {

const std::vector<CommandEntry>& all_commands() {
  using Action = Control::Action;
  using NodeAction = NodeControl::Action;
  static const std::vector<CommandEntry> commands{
      {"run", "Jobs", "Submit a command, stream its output, and exit with its status", make_run},
      {"submit", "Jobs", "Submit a command or a script, print its name, and return", make_submit},
      {"exec", "Jobs", "Run a command inside a running pod", make_exec},
      {"logs", "Jobs", "Print a workload's output", make_logs},
      {"wait", "Jobs", "Wait for workloads to finish, and exit with their status", make_wait},
      {"why", "Jobs", "Say why a workload waits", make_why},
      {"cancel", "Jobs", "Stop workloads for good", [] { return make_control(Action::Cancel); }},
      {"hold", "Jobs", "Take workloads out of their queue, stopping them if they run",
       [] { return make_control(Action::Hold); }},
      {"release", "Jobs", "Queue held workloads again", [] { return make_control(Action::Release); }},
      {"retry", "Jobs", "Run finished workloads again; of an array, the tasks that did not succeed", make_retry},
      {"requeue", "Jobs", "Stop running workloads, and queue them to start over",
       [] { return make_control(Action::Requeue); }},
      {"signal", "Jobs", "Send a signal to a running workload's command", [] { return make_control(Action::Signal); }},
      {"priority", "Jobs", "Change a workload's priority", [] { return make_control(Action::SetPriority); }},
      {"extend", "Jobs", "Change a workload's time limit, also while it runs", make_extend},
      {"slurm", "Jobs", "Run sbatch, srun, squeue or another of Slurm's commands; link DIR; convert slurm.conf",
       make_slurm},
      {"completion", "Jobs", "Print a script that completes commands and names in your shell", make_completion},
      {"manual", "Jobs", "Print the page of all commands and flags, for: berth manual | man -l -", make_manual},
      {"apply", "Objects", "Create or update objects from manifests, all or none", [] { return make_apply(false); }},
      {"delete", "Objects", "Delete objects, all or none", make_delete},
      {"get", "Objects", "List objects, or print one", make_get},
      {"describe", "Objects", "Show one object in full", make_describe},
      {"events", "Objects", "Show what has happened", make_events},
      {"import", "Objects", "Like apply, but keep uids, times and status", [] { return make_apply(true); }},
      {"export", "Objects", "Print everything, for import", make_export},
      {"serve", "Site", "Schedule, run the jobs, and answer the other commands", make_serve},
      {"user", "Site", "Grant, list or revoke the roles of this machine's users; or whoami", make_user},
      {"token", "Site", "Create, list or revoke tokens for the API and the dashboard", make_token},
      {"top", "Site", "Show what is used and free, by queue and by topology domain", make_top},
      {"usage", "Site", "Add up core-hours and GPU-hours, by queue, user or account", make_usage},
      {"simulate", "Site", "Replay a scenario, a log or this site's history, and compare policies", make_simulate},
      {"backup", "Site", "Write a verified copy of the database, even while a server runs", make_backup},
      {"verify", "Site", "Check a database, and berth's invariants in it", make_verify},
      {"prune", "Site", "Erase old finished workloads for good, with their logs and their audit", make_prune},
      {"machine", "Site", "Print a site that has this machine's sockets and NUMA nodes as its topology", make_machine},
      {"cordon", "Site", "Keep new pods off nodes", [] { return make_node_control(NodeAction::Cordon); }},
      {"drain", "Site", "Cordon nodes and move their pods", [] { return make_node_control(NodeAction::Drain); }},
      {"uncordon", "Site", "Undo cordon or drain", [] { return make_node_control(NodeAction::Uncordon); }},
      {"reserve", "Site", "Set nodes aside for a time, for maintenance or for some users", make_reserve},
      {"cycle", "Launchers", "Run one scheduling cycle, starting no process", make_cycle},
      {"pods", "Launchers", "List the pods that should be running, or a workload's", make_pods},
      {"report", "Launchers", "Say that a workload has started or ended", make_report},
      {"check", "Launchers", "Answer an admission check", make_check},
  };
  return commands;
}

}  // namespace berth::tools

int main(int argc, char** argv) {
  using namespace berth;
  try {
    std::vector<std::string> arguments(argv + 1, argv + argc);
    // Started through /proc/self/exe, it would otherwise be listed as "exe".
    const bool supervises = arguments.size() == 1 && arguments[0] == tools::supervise_argument;
    prctl(PR_SET_NAME, supervises ? "berth-pod" : "berth");
    // A limit on the size of files must show as a failed write, and not as a death.
    signal(SIGXFSZ, SIG_IGN);
    if (supervises) return run_fork_server();
    if (!arguments.empty() && arguments[0] == pod_helper_argument)
      return run_pod_helper({arguments.begin() + 1, arguments.end()});
    if (getpid() == 1 && !arguments.empty() && arguments[0] == "--") return run_pod_helper(arguments);

    stop_counting_sqlite_memory();
    const auto as_slurm = tools::run_under_slurms_name(std::filesystem::path(argv[0]).filename(), arguments);
    const int status = as_slurm ? *as_slurm : tools::run_command_line(std::move(arguments));
    if (!std::cout.flush()) throw std::runtime_error("cannot write the output");
    return status;
  } catch (const tools::UsageError& error) {
    std::cerr << "berth: " << error.what() << "\nAdd --help to see how it is used.\n";
    return 2;
  } catch (const std::filesystem::filesystem_error& error) {
    std::cerr << "berth: " << error.path1().string() << ": " << error.code().message() << '\n';
    return 1;
  } catch (const std::bad_alloc&) {
    std::cerr << "berth: out of memory\n";
    return 1;
  } catch (const std::exception& error) {
    std::cerr << "berth: " << error.what() << '\n';
    return 1;
  }
}
