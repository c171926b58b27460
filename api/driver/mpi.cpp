#include "api/driver/mpi.h"

#include "base/text.h"

namespace berth::api {
namespace {

/// Pods may share a machine, so each has Open MPI keep its files apart.
constexpr const char* remote_shell = R"sh(#!/bin/sh
while [ "${1#-}" != "$1" ]; do shift; done
host=$1
shift
exec "${BERTH_PROGRAM:-berth}" exec "$BERTH_NAMESPACE/$BERTH_WORKLOAD" --rank "${host##*-}" --all-env -- /bin/sh -c \
  'export OMPI_MCA_orte_tmpdir_base="$BERTH_TMPDIR" OMPI_MCA_btl_vader_backing_directory="$BERTH_TMPDIR"; '"$*"
)sh";

}  // namespace

void prepare_for_mpi(int pods, Launch& launch) {
  const std::int64_t slots = std::max<std::int64_t>(1, launch.cpu_millis / 1000);
  Environment& files = launch.file_variables;
  for (int rank = 0; rank < pods; ++rank) {
    files["OMPI_MCA_orte_default_hostfile"] += formatted("berth-pod-{} slots={}\n", rank, slots);
    files["HYDRA_HOST_FILE"] += formatted("berth-pod-{}:{}\n", rank, slots);
  }
  files["OMPI_MCA_plm_rsh_agent"] = files["HYDRA_LAUNCHER_EXEC"] = remote_shell;
  launch.base_environment.insert(
      {{"HYDRA_LAUNCHER", "rsh"},
       // Or every rank would be told the GPUs of this pod. The step carries the other variables.
       {"HYDRA_ENV", "none"},
       // Every daemon is then a step of this pod's, and stays one.
       {"OMPI_MCA_plm_rsh_no_tree_spawn", "1"},
       {"OMPI_MCA_orte_leave_session_attached", "1"},
       {"OMPI_MCA_if_base_do_not_resolve", "1"},
       // Or the first rank of each job would sit on the first core of its node.
       {"OMPI_MCA_hwloc_base_binding_policy", "none"}});
}

}  // namespace berth::api
