#include "manifests/node_marks.h"

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

namespace berth::manifests {
namespace {

Json plain_node() { return Json::parse(R"({"metadata": {"labels": {"rack": "r1"}}})"); }

TEST(NodeMarks, EachHealthCheckLiftsOnlyItsOwn) {
  Json node = plain_node();
  set_health_mark(node, "disk", NodeMark::Cordoned, "full");
  const Json with_one = node;
  set_health_mark(node, "gpu", NodeMark::Drained, "hot");
  EXPECT_EQ(node["spec"]["taints"].size(), 1);
  set_health_mark(node, "disk", NodeMark::Cordoned, "fuller");
  set_health_mark(node, "gpu", NodeMark::None, "");
  EXPECT_EQ(node, with_one);
  set_health_mark(node, "disk", NodeMark::None, "");
  EXPECT_EQ(node, plain_node());
}

TEST(NodeMarks, WhatOthersSetBeforeOrMeanwhileOutlastsAHealthCheck) {
  const std::vector<std::function<void(Json&)>> others{[](Json& node) { mark_node(node, NodeMark::Drained, "fan"); },
                                                       [](Json& node) { cordon_node_once(node, "dirty"); },
                                                       [](Json& node) {
                                                         Json applied = plain_node();
                                                         applied["spec"]["unschedulable"] = true;
                                                         keep_node_mark(node, applied);
                                                         node = applied;
                                                       }};
  for (const auto& close_otherwise : others) {
    Json expected = plain_node();
    close_otherwise(expected);
    for (const bool is_first : {true, false}) {
      Json node = plain_node();
      if (is_first) close_otherwise(node);
      set_health_mark(node, "gpu", NodeMark::Drained, "hot");
      if (!is_first) close_otherwise(node);
      set_health_mark(node, "gpu", NodeMark::None, "");
      EXPECT_EQ(node, expected);
    }
  }
}

TEST(NodeMarks, ApplyingANodeKeepsItsHealthMarkAndUncordoningLiftsIt) {
  Json node = plain_node();
  set_health_mark(node, "gpu", NodeMark::Drained, "hot");
  for (Json applied : {plain_node(), node}) {
    keep_node_mark(node, applied);
    EXPECT_EQ(applied, node);
  }
  mark_node(node, NodeMark::None);
  EXPECT_EQ(node, plain_node());
}

}  // namespace
}  // namespace berth::manifests
