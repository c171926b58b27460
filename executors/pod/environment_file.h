#pragma once

// `--env-file`, which is read only when a pod starts so that its secrets are never stored.

#include <berth/executor.h>

namespace berth::pod {

/// Lines of NAME=VALUE, with blank lines and # comments between. `export` before a name and quotes around a value
/// are dropped; nothing is expanded. Throws Error, naming the line but never its content.
Environment read_environment_file(const std::string& path);

}  // namespace berth::pod
