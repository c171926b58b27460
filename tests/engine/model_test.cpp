#include <gtest/gtest.h>

#include <set>

#include "base/option_name.h"
#include "engine/model/index_set.h"
#include "engine/model/requests.h"
#include "engine/queue/sorted_line.h"
#include "tests/support/chance.h"

namespace berth::engine {
namespace {

Quantity quantity(std::string_view text) { return Quantity::parse(text).value(); }

TEST(SortedLine, AgreesWithASet) {
  testing::Chance chance(1);
  SortedLine<int> line;
  std::set<int> model;
  for (int step = 0; step < 3000; ++step) {
    const int item = !model.empty() && chance.one_in(3) ? *model.begin() : step / 20 + chance.between(0, 40);
    if (model.contains(item) || chance.one_in(9)) {
      ASSERT_EQ(line.erase(item), model.erase(item) == 1);
    } else {
      const auto place = model.insert(item).first;
      ASSERT_EQ(line.insert(item), static_cast<std::size_t>(std::distance(model.begin(), place)));
    }
    ASSERT_TRUE(std::ranges::equal(line.items(), model));
  }
}

TEST(Quantity, HasOneCanonicalText) {
  const ByName<std::string> canonical{
      {"0.5", "500m"},  {"1.5", "1500m"},     {"1000m", "1"},    {"1000", "1k"},
      {"1200", "1200"}, {"1.5Gi", "1536Mi"},  {"1024Mi", "1Gi"}, {"0.5Ki", "512"},
      {"1e4", "10e3"},  {"12e-1", "1200e-3"}, {"-0", "0"},       {"1.1Ki", "1126400m"},
      {"+.5", "500m"},  {"1e-12", "1e-9"},    {"1E", "1E"},      {"9Ei", "9223372036854775807"}};
  for (const auto& [given, text] : canonical) EXPECT_EQ(quantity(given).text(), text) << given;
}

TEST(Quantity, RefusesWhatIsNone) {
  for (const char* text : {"", "1K", "1ki", "1 Gi", "1e", "1e1.5", "1Mi5", "Gi", ".", "--1", "1e+-1", "1.2.3"}) {
    EXPECT_FALSE(Quantity::parse(text)) << text;
  }
}

TEST(Quantity, RoundsUpAndSaturates) {
  EXPECT_EQ(quantity("0.1m").amount("cpu"), 1);
  EXPECT_EQ(quantity("1500m").amount("memory"), 2);
  EXPECT_EQ(quantity("9007199254740993").amount("memory"), 9007199254740993);
  EXPECT_EQ(quantity("1e999999999").amount("cpu"), unlimited);
  EXPECT_EQ(format_amount("memory", 128000000), "125000Ki");
  EXPECT_EQ(format_amount("memory", 100000000), "100M");
}

TEST(Quantity, ScalesByTheShortestDecimalAndCuts) {
  EXPECT_EQ(quantity("3").scaled(0.1).text(), "300m");
  EXPECT_EQ(quantity("2").scaled(1.0 / 3).text(), "666666666n");
}

TEST(Amount, UnlimitedStaysSo) {
  EXPECT_EQ(minus(unlimited, 5), unlimited);
  EXPECT_EQ(minus(unlimited, unlimited), 0);
  EXPECT_EQ(plus(unlimited - 1, 7), unlimited);
}

TEST(Time, ReadsOffsetsAndFractions) {
  EXPECT_EQ(format_time(parse_time("2030-03-01T00:30:00+01:00").value()), "2030-02-28T23:30:00Z");
  EXPECT_EQ(format_time(parse_time("2030-03-01 08:00:00Z").value()), "2030-03-01T08:00:00Z");
  EXPECT_EQ(format_time(parse_time("2030-01-01t00:00:00.1234567z").value()), "2030-01-01T00:00:00.123456Z");
  for (const char* text : {"", "2030-02-30T00:00:00Z", "2030-01-01T24:00:00Z", "2030-01-01T00:00:00", "2030-01-01"}) {
    EXPECT_FALSE(parse_time(text)) << text;
  }
}

TEST(Duration, AddsUpItsParts) {
  EXPECT_EQ(parse_duration("1.5h30m"), std::chrono::hours(2));
  EXPECT_EQ(parse_duration("250ms"), std::chrono::milliseconds(250));
  EXPECT_EQ(parse_duration("0"), Duration(0));
  for (const char* text : {"", "5", "h", "1d", "99999999999h"}) EXPECT_FALSE(parse_duration(text)) << text;
}

Container asking(std::string_view cpu, bool sidecar = false) {
  return {.resources = {.requests = {{"cpu", quantity(cpu)}}}, .sidecar = sidecar};
}

TEST(Requests, AnInitContainerRunsBesideTheSidecarsBeforeIt) {
  const PodTemplate pod{.init_containers = {asking("0.25", true), asking("2")},
                        .containers = {asking("1"), asking("0.5")},
                        .overhead = {{"cpu", quantity("0.1")}}};
  EXPECT_EQ(to_amounts(raw_request(pod)), (Amounts{{"cpu", 2350}}));
}

TEST(Requests, TransformationsAreExactAndApplyOnce) {
  const ResourceRules rules{.excluded_prefixes = {"skip/"},
                            .transformations = {{"mig", true, "count", {{"gpu", quantity("0.1")}}},
                                                {"gpu", false, "", {{"credit", quantity("5")}}}}};
  const Resources raw{{"mig", quantity("10")}, {"count", quantity("3")}, {"skip/me", quantity("1")}};
  EXPECT_EQ(to_amounts(quota_request(raw, rules)), (Amounts{{"count", 3}, {"gpu", 3}}));
}

TEST(IndexSet, JoinsRunsThatMeet) {
  IndexSet set;
  for (const int number : {5, 0, 2, 1, 7, 6, 2}) set.insert(number);
  EXPECT_EQ(set.runs(), (std::map<int, int>{{0, 3}, {5, 8}}));
  EXPECT_EQ(set.next_missing(1), 3);
  EXPECT_EQ(set.count(2, 7), 3);
}

TEST(OptionName, StaysUniqueWhenCut) {
  EXPECT_EQ(option_full_name("train", "spot"), "train-option-spot");
  const std::string first = option_full_name(std::string(252, 'a') + "1", "spot");
  EXPECT_EQ(first.size(), 253);
  EXPECT_TRUE(first.ends_with("-option-spot"));
  EXPECT_NE(first, option_full_name(std::string(252, 'a') + "2", "spot"));
}

}  // namespace
}  // namespace berth::engine
