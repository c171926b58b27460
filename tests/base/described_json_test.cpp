#include <gmock/gmock.h>

#include "base/public_json.h"

namespace berth {
namespace {

TEST(DescribedJson, WritesEveryShapeAndReadsItBack) {
  const Top top{.queues = {{.name = "q", .pending = 2, .uses = {{"spot", {.resource = "cpu"}}}}}};
  const Json expected =
      Json::parse(R"({"domains": [], "queues": [{"name": "q", "cohort": "", "pending": 2, "admitted": 0,
    "uses": [["spot", {"resource": "cpu", "used": "", "capacity": "", "free": ""}]]}]})");
  EXPECT_EQ(to_tree(top), expected);
  EXPECT_EQ(to_tree(from_tree<Top>(expected)), expected);
}

TEST(DescribedJson, WhatIsLeftOutKeepsItsDefault) {
  const Job job = from_tree<Job>(Json::parse(R"({"name": {"name": "a"}, "after": [{"on": "Any"}], "umask": null})"));
  EXPECT_EQ(job.name.space, "default");
  EXPECT_EQ(job.resources.at("cpu"), "1");
  EXPECT_EQ(job.after.at(0).on, Job::After::On::Any);
  EXPECT_EQ(job.umask, std::nullopt);
}

TEST(DescribedJson, AnEnumTakesOnlyItsNames) {
  EXPECT_THAT([] { from_tree<NodeControl::Action>("Close"); },
              ::testing::ThrowsMessage<Error>(R"("Close" is not one of "Cordon", "Drain", "Uncordon")"));
  EXPECT_EQ(schema_of<std::optional<NodeControl::Action>>(),
            Json::parse(R"({"type": ["string", "null"], "enum": ["Cordon", "Drain", "Uncordon"]})"));
}

}  // namespace

}  // namespace berth
