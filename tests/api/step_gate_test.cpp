#include "api/server/step_gate.h"

#include <gtest/gtest.h>

#include <boost/asio/post.hpp>

#include "tests/support/test_site.h"

namespace berth::api {
namespace {

TEST(StepGate, PauseThatRunsWhatItsStepPostedLeavesTheContextRunning) {
  const testing::TemporaryFolder folder;
  SiteStore store(folder / "berth.db");
  boost::asio::io_context context(StepGate::concurrency_hint);
  StepGate gate(context, store);
  int answered = 0;
  bool went_on = false;
  boost::asio::post(context, [&] {
    gate.run_step([&] {
      for (int i = 0; i < 8; ++i) boost::asio::post(context, [&] { ++answered; });
      while (answered < 8 && !context.stopped()) store.give_way();
    });
    boost::asio::post(context, [&] { went_on = true; });
  });
  context.run();
  EXPECT_EQ(answered, 8);
  EXPECT_TRUE(went_on);
}

}  // namespace
}  // namespace berth::api
