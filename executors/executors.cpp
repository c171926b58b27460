#include <berth/executors.h>

#include "executors/local/local_executor.h"
#include "executors/nomad/nomad_executor.h"
#include "executors/pod/node_helper.h"

namespace berth {

std::unique_ptr<Executor> make_local_executor(const LocalExecutorOptions& options) {
  return std::make_unique<local::LocalExecutor>(options);
}

int run_fork_server() { return local::run_fork_server(); }

std::unique_ptr<Executor> make_nomad_executor(const NomadExecutorOptions& options) {
  return std::make_unique<nomad::NomadExecutor>(nomad::Settings{.folder = StateFolder(resolved_path(options.database)),
                                                                .driver = options.driver,
                                                                .log_limit_bytes = options.log_limit_bytes,
                                                                .default_memory_bytes = options.default_memory_bytes,
                                                                .berth_program = options.berth_program,
                                                                .uses_all_images = options.uses_all_images});
}

int run_pod_helper(const std::vector<std::string>& arguments) { return pod::run_node_helper(arguments); }

}  // namespace berth
