#include <gtest/gtest.h>

#include "executors/nomad/job.h"

namespace berth::nomad {
namespace {

TEST(NomadJob, GpusOfTwoModelsAreTwoRequests) {
  const Client client{.gpu_models = {{"a", "A100"}, {"b", "Tesla T4"}, {"c", "A100"}, {"d", "A100"}}};
  EXPECT_EQ(gpu_requests({"a", "b", "c"}, client), Json::parse(R"([
      {"Name": "nvidia/gpu/A100", "Count": 2,
       "Constraints": [{"LTarget": "${device.ids}", "Operand": "set_contains", "RTarget": "a,c"}]},
      {"Name": "nvidia/gpu/Tesla T4", "Count": 1,
       "Constraints": [{"LTarget": "${device.ids}", "Operand": "set_contains", "RTarget": "b"}]}])"));
}

}  // namespace
}  // namespace berth::nomad
