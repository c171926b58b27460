#pragma once

// One stream of a pod's output.

#include <cstdint>
#include <filesystem>

#include "base/descriptor.h"
#include "executors/pod/identity.h"

namespace berth::pod {

/// A pipe for the pod's processes to write to, and the file that it is copied into, up to a limit.
class LogFile {
 public:
  /// The user's own file is touched only with the rights of `user`, who must outlive this.
  LogFile(std::filesystem::path path, std::int64_t limit_bytes, const std::optional<Identity>& user);

  [[nodiscard]] int writing_end() const { return writing_end_.get(); }
  [[nodiscard]] int reading_end() const { return reading_end_.get(); }

  /// From now on, also appends everything to this file, without a limit.
  void copy_to(const std::string& path, bool truncates);
  [[nodiscard]] bool shares_users_file_with(const LogFile& other) const;

  /// Copies what is in the pipe now. Returns its last byte, or 0 if there was none.
  char copy();

  /// Of the log.
  [[nodiscard]] std::int64_t size() const { return size_; }

  /// Why some output did not reach the user's file; empty if all did.
  [[nodiscard]] const std::string& loss() const { return loss_; }

  // For text from berth itself, which the limit does not apply to.
  void add_to_log(std::string_view text);
  void add_to_users_file(std::string_view text);

 private:
  void take(std::string_view bytes);

  std::filesystem::path path_;
  std::string users_path_;
  const std::optional<Identity>& user_;
  Descriptor file_;
  Descriptor users_file_;
  Descriptor reading_end_;
  Descriptor writing_end_;
  std::int64_t limit_bytes_;
  std::int64_t seen_bytes_ = 0;
  std::int64_t size_ = 0;
  std::string loss_;
};

}  // namespace berth::pod
