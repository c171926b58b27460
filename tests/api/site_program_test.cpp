#include "api/server/site_program.h"

#include <gtest/gtest.h>

#include <boost/asio/io_context.hpp>
#include <thread>

namespace berth::api {
namespace {

SiteProgram::End end_of_program(std::vector<std::string> command, Environment environment) {
  boost::asio::io_context context;
  SiteProgram::End end;
  const SiteProgram program(
      context,
      {.command = std::move(command), .environment = std::move(environment), .timeout = std::chrono::seconds(30)},
      [&](const SiteProgram::End& given) { end = given; });
  while (!program.has_ended()) context.run_one();
  return end;
}

TEST(SiteProgram, IsLookedForOnItsOwnPathAndGetsOnlyItsOwnVariables) {
  EXPECT_EQ(end_of_program({"env"}, {{"A", "b=c"}, {"PATH", "/usr/bin"}}).output, "A=b=c\nPATH=/usr/bin\n");
  const SiteProgram::End end = end_of_program({"env"}, {{"PATH", "/nowhere"}});
  EXPECT_EQ(end.exit_code, 127);
  EXPECT_EQ(end.output, "cannot run env: No such file or directory\n");
}

// The sanitizers' allocator, like others that a program may bring along, keeps its locks across a fork.
TEST(SiteProgram, StartsWhileAnotherThreadAllocates) {
  const std::string large(1 << 20, 'x');
  const std::jthread allocating([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) std::ignore = std::vector<std::string>(300, large.substr(0, 100'000)).size();
  });
  for (int i = 0; i < 40; ++i) ASSERT_EQ(end_of_program({"/bin/true"}, {{"A", large.substr(0, 100'000)}}).exit_code, 0);
}

}  // namespace
}  // namespace berth::api
