#include "base/json.h"

namespace berth {

std::string json_text(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

std::string valid_text(const std::string& bytes) {
  std::string text = Json::parse(json_text(bytes));
  std::erase(text, '\0');
  return text;
}

}  // namespace berth
