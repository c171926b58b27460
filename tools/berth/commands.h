#pragma once

// A maker for each command. Its file has its name, or that of its family.

#include <berth/requests.h>

#include "tools/berth/command_line.h"
#include "tools/berth/session.h"

namespace berth::tools {

using CommandPtr = std::unique_ptr<Command>;

CommandPtr make_run();
CommandPtr make_submit();
CommandPtr make_logs();
CommandPtr make_wait();
CommandPtr make_control(Control::Action action);
CommandPtr make_why();
CommandPtr make_retry();
CommandPtr make_extend();
CommandPtr make_exec();
CommandPtr make_apply(bool keep_status);
CommandPtr make_delete();
CommandPtr make_export();
CommandPtr make_get();
CommandPtr make_describe();
CommandPtr make_events();
CommandPtr make_top();
CommandPtr make_usage();
CommandPtr make_simulate();
CommandPtr make_machine();
CommandPtr make_completion();
CommandPtr make_manual();
CommandPtr make_node_control(NodeControl::Action action);
CommandPtr make_reserve();
CommandPtr make_serve();
CommandPtr make_backup();
CommandPtr make_verify();
CommandPtr make_prune();
CommandPtr make_token();
CommandPtr make_user();
CommandPtr make_cycle();
CommandPtr make_pods();
CommandPtr make_report();
CommandPtr make_check();
CommandPtr make_slurm();

/// Returns the exit status, or nothing if the program was not started under the name of one of Slurm's commands.
std::optional<int> run_under_slurms_name(const std::string& name, const std::vector<std::string>& arguments);

/// The argument of the process from which supervisors are forked. It is no command for users.
inline constexpr const char* supervise_argument = "--supervise-pods";

}  // namespace berth::tools
