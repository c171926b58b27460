#pragma once

#include <berth/descriptor.h>

#include <cstdint>
#include <filesystem>

namespace berth::local {

/// A pipe for the pod's processes to write to, and the file that it is copied into, up to a limit.
class LogFile {
 public:
  LogFile(std::filesystem::path path, std::int64_t limit_bytes);

  [[nodiscard]] int writing_end() const { return writing_end_.get(); }
  [[nodiscard]] int reading_end() const { return reading_end_.get(); }

  /// From now on, also appends everything to this file, without a limit.
  void copy_to(const std::string& path);

  /// Copies what is in the pipe. Returns whether there was anything.
  bool copy();

  /// A line from berth itself, which the limit does not apply to.
  void say(const std::string& message);

 private:
  const Descriptor& file();
  static void append(const Descriptor& file, std::string_view bytes);

  std::filesystem::path path_;
  Descriptor file_;
  Descriptor users_file_;
  Descriptor reading_end_;
  Descriptor writing_end_;
  std::int64_t limit_bytes_;
  std::int64_t seen_bytes_ = 0;
};

}  // namespace berth::local
