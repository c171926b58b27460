#pragma once

// The label and field selectors of one request.

#include "base/json.h"
#include "engine/model/selectors.h"

namespace berth::api::kubernetes {

class Selectors {
 public:
  /// Throws Error.
  Selectors(std::string_view labels, std::string_view fields);

  [[nodiscard]] bool match(const Json& object) const;

  // The one value that each demands; empty if it does not.
  [[nodiscard]] std::string label(std::string_view key) const;
  [[nodiscard]] std::string field(std::string_view path) const;

  [[nodiscard]] bool excludes(std::string_view path, std::string_view value) const;

 private:
  struct FieldTest {
    std::string path;
    std::string value;
    bool is_equal = true;
  };

  engine::LabelSelector labels_;
  std::vector<FieldTest> fields_;
};

}  // namespace berth::api::kubernetes
