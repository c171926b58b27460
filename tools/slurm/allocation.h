#pragma once

// The job of salloc, or of an srun outside any job. Its pods only wait for steps, and it ends with this process.

#include <future>

#include "base/descriptor.h"
#include "tools/slurm/context.h"
#include "tools/slurm/job_view.h"

namespace berth::slurm {

class Allocation {
 public:
  /// With `outlives_this_process`, it runs until it is cancelled. Throws Refusal.
  Allocation(Context& context, const Options& options, const std::string& title, bool outlives_this_process);
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation();

  [[nodiscard]] std::int64_t id() const { return submitted_.id; }

  /// Returns once it has its nodes. Throws Refusal if it ends before, or if --immediate does not allow the wait.
  JobView await(const Options& options);

  /// Whether it has ended by no doing of this process.
  [[nodiscard]] bool is_revoked() const;

  /// Ends it with this status, and waits for that.
  void release(int status);

 private:
  void hold_on();

  Context& context_;
  Submitted submitted_;
  // Its command waits for a status on its stdin.
  Descriptor reading_end_;
  Descriptor writing_end_;
  std::unique_ptr<AttachedStep> command_;
  std::future<void> command_end_;
};

/// How long --immediate allows; nothing without it.
std::optional<Seconds> patience_in(const Options& options);

/// Says what --test-only has found, and returns the exit status.
int tell_outlook(const Context& context, const Submitted& submitted);

/// This process's, without what is only true of the job that it runs in.
std::map<std::string, std::string> environment_for_another_job();

}  // namespace berth::slurm
