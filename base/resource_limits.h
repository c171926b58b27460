#pragma once

// The limits of a process that a shell's `ulimit` sets, and that a job takes over from its submitter.

#include <sys/resource.h>

#include <array>
#include <string_view>

namespace berth {

struct ResourceLimit {
  std::string_view name;  ///< As prlimit(1) has it.
  int resource = 0;
};

inline constexpr std::array<ResourceLimit, 10> resource_limits{{{"as", RLIMIT_AS},
                                                                {"core", RLIMIT_CORE},
                                                                {"cpu", RLIMIT_CPU},
                                                                {"data", RLIMIT_DATA},
                                                                {"fsize", RLIMIT_FSIZE},
                                                                {"memlock", RLIMIT_MEMLOCK},
                                                                {"nofile", RLIMIT_NOFILE},
                                                                {"nproc", RLIMIT_NPROC},
                                                                {"rss", RLIMIT_RSS},
                                                                {"stack", RLIMIT_STACK}}};

}  // namespace berth
