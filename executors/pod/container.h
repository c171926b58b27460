#pragma once

// A program that runs in its image. Podman gives it the image's files, and berth keeps the rest of what a pod is:
//
//   supervisor or script
//     keeper    A process of the pod's, which stands in for the program: it takes its signals, and exits with its
//               status. It calls podman, so podman has the pod's user and limits too.
//       init    berth's own binary, as process 1 of the container. It gets the variables and the streams straight from
//               the keeper, so that podman stores no secret and copies no output.
//         the command, and the host of steps

#include <berth/executor.h>

#include "base/descriptor.h"

namespace berth::pod {

enum class StepHosting : std::uint8_t { None, BesideTheCommand, AsTheCommand };

/// What is known of a container before its pod has reached a node. It holds no secret.
struct Container {
  std::size_t number = 0;              ///< Within its pod.
  Program program;                     ///< Without its variables.
  std::vector<std::string> overrides;  ///< The variables that count over the image's.
  std::vector<std::string> gpus;       ///< As CDI names them.
  std::int64_t grace_seconds = 0;
  SoftLimits limits;
  StepHosting steps = StepHosting::None;
};

/// What only the node knows.
struct ContainerHost {
  std::string home;  ///< The user's, where podman keeps images.
  std::string path;  ///< On which podman is.
  std::string berth_program;
  std::vector<std::string> folders;  ///< The pod's own, which the container sees where they are.
};

/// What the keeper hands to the init.
struct InitOrders {
  Container container;
  Environment environment;
  int umask = 0;
  std::string out_of_memory_rank;
};

/// The init's descriptors, beside podman's three.
namespace init_descriptor {
inline constexpr int orders = 3;
inline constexpr int signals = 4;  ///< A pipe with a byte for each. When the keeper has gone, the container ends.
inline constexpr int input = 5;    ///< Then stdout and stderr.
inline constexpr int listener = 8;
}  // namespace init_descriptor

/// In place of a signal's number: SIGTERM for every process.
inline constexpr char stop_byte = 0;

/// Whether the program runs in a container. An executor has taken the images out of a launch that is not to use them.
inline bool has_image(const Program& program) { return !program.image.empty(); }

/// Forgets the images, unless the pod has to have them or `uses_all` is set. Returns whether there were any to forget.
bool drop_unused_images(Launch& launch, bool uses_all);

/// `program` is one of the launch's.
Container container_of(const Launch& launch, const Program& program);

/// The whole life of the keeper, whose variables are the program's. `listener` is for the steps, if it hosts them.
int keep_container(const Container& container, const ContainerHost& host, const Descriptor& listener);

/// For a pod of so many programs whose keepers were killed. It runs in the surroundings of a keeper.
void remove_containers(std::size_t count, const ContainerHost& host);

/// The whole life of the init. The words are the image's entrypoint with its arguments.
int run_container_init(const std::vector<std::string>& words);

}  // namespace berth::pod
