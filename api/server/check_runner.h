#pragma once

// The programs of `berth/command` checks, which may take minutes and must hold nobody up.

#include <functional>
#include <map>

#include "api/driver/check_tasks.h"
#include "api/server/site_program.h"

namespace berth::api {

/// Runs the programs of `berth/command` checks beside the scheduler. Nothing of this is stored: a check stays Pending
/// until its verdict is committed, so after a restart its program runs again.
class CheckRunner {
 public:
  using Input = std::function<std::string(const CheckTask&)>;
  using Finished = std::function<void(const CheckTask&, const CheckAnswer&)>;

  static constexpr std::size_t most_at_once = 16;

  CheckRunner(boost::asio::io_context& context, Input input, Finished finished)
      : context_(context), input_(std::move(input)), finished_(std::move(finished)) {}

  /// Stops the programs that are no longer wanted, and starts the first of the others as far as there is room.
  void follow(const std::vector<CheckTask>& wanted);

 private:
  boost::asio::io_context& context_;
  Input input_;
  Finished finished_;
  std::map<CheckTask::Key, SiteProgram> runs_;
};

}  // namespace berth::api
