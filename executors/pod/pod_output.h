#pragma once

// A pod's stdout and stderr. berth keeps a log of each, with the order in which they were written, and the user may
// want a copy of both in one file.

#include <berth/executor.h>

#include "executors/pod/log_file.h"
#include "executors/pod/pod_folder.h"
#include "executors/pod/write_order.h"

namespace berth::pod {

class PodOutput {
 public:
  PodOutput(const PodFolder& folder, std::int64_t limit_bytes, const std::optional<Identity>& user);
  PodOutput(const PodOutput&) = delete;
  PodOutput& operator=(const PodOutput&) = delete;

  /// The ends that the pod writes to: stdout's, then stderr's.
  [[nodiscard]] std::array<int, 2> writing_ends() const { return {output_.writing_end(), errors_.writing_end()}; }

  /// Either may be empty. Call it before anything is written.
  void copy_to(const Launch& launch);

  /// Readable while there is something to copy.
  [[nodiscard]] int descriptor() const { return arrivals_.descriptor(); }

  /// Returns whether there was anything.
  bool copy();

  /// Once the pod has gone: copies the rest, and says in the log if the user's files lack some.
  void finish();

  /// A line from berth itself, in the user's file for stderr, and with say() in the log too.
  void tell_users_file(const std::string& message);
  void say(const std::string& message);

 private:
  void turn_to(const LogFile& log);

  LogFile output_;
  LogFile errors_;
  Arrivals arrivals_;
  OrderFile order_;
  bool is_one_file_ = false;
  bool is_in_mid_line_ = false;  ///< The user's file for stderr is.
};

}  // namespace berth::pod
