#include "api/kubernetes/protobuf.h"

#include <berth/error.h>

#include "base/lookup.h"
#include "base/text.h"

namespace berth::api::kubernetes {
namespace {

enum class Wire : std::uint8_t { Text, Texts, Number, Flag, Map, Message, Messages };

struct WireField {
  std::string_view message;
  std::uint64_t number;
  std::string_view name;
  Wire wire;
  std::string_view type;
};

constexpr auto wire_fields = std::to_array<WireField>({
    {"Envelope", 1, "type", Wire::Message, "TypeMeta"},
    {"Envelope", 2, "raw", Wire::Text},
    {"TypeMeta", 1, "apiVersion", Wire::Text},
    {"TypeMeta", 2, "kind", Wire::Text},
    {"DeleteOptions", 1, "gracePeriodSeconds", Wire::Number},
    {"DeleteOptions", 4, "propagationPolicy", Wire::Text},
    {"DeleteOptions", 5, "dryRun", Wire::Texts},
    {"Entry", 1, "key", Wire::Text},
    {"Entry", 2, "value", Wire::Text},
    {"ObjectMeta", 1, "name", Wire::Text},
    {"ObjectMeta", 2, "generateName", Wire::Text},
    {"ObjectMeta", 3, "namespace", Wire::Text},
    {"ObjectMeta", 11, "labels", Wire::Map},
    {"ObjectMeta", 12, "annotations", Wire::Map},
    {"Namespace", 1, "metadata", Wire::Message, "ObjectMeta"},
    {"ConfigMap", 1, "metadata", Wire::Message, "ObjectMeta"},
    {"ConfigMap", 2, "data", Wire::Map},
    {"PriorityClass", 1, "metadata", Wire::Message, "ObjectMeta"},
    {"PriorityClass", 2, "value", Wire::Number},
    {"PriorityClass", 3, "globalDefault", Wire::Flag},
    {"PriorityClass", 4, "description", Wire::Text},
    {"PriorityClass", 5, "preemptionPolicy", Wire::Text},
    {"Job", 1, "metadata", Wire::Message, "ObjectMeta"},
    {"Job", 2, "spec", Wire::Message, "JobSpec"},
    {"JobSpec", 6, "template", Wire::Message, "PodTemplate"},
    {"PodTemplate", 1, "metadata", Wire::Message, "ObjectMeta"},
    {"PodTemplate", 2, "spec", Wire::Message, "PodSpec"},
    {"PodSpec", 2, "containers", Wire::Messages, "Container"},
    {"PodSpec", 3, "restartPolicy", Wire::Text},
    {"Container", 1, "name", Wire::Text},
    {"Container", 2, "image", Wire::Text},
    {"Container", 3, "command", Wire::Texts},
});

[[noreturn]] void refuse_protobuf() {
  throw Error(Error::Code::Invalid,
              "berth cannot read this as protobuf; add --dry-run=client -o yaml, and apply what that prints");
}

std::uint64_t take_number(std::string_view& bytes) {
  std::uint64_t number = 0;
  for (unsigned shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<unsigned char>(bytes.front());
    bytes.remove_prefix(1);
    number |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80U) return number;
  }
  refuse_protobuf();
}

/// Kubernetes writes unset fields too, so one that is not listed has to be zero, or hold nothing but zeros.
Json read_message(std::string_view type, std::string_view bytes, int depth = 0) {
  constexpr int deepest = 10;
  Json message = Json::object();
  while (!bytes.empty()) {
    const std::uint64_t tag = take_number(bytes);
    const std::uint64_t number = take_number(bytes);
    const bool has_content = (tag & 7U) == 2;
    if (depth > deepest || (has_content ? number > bytes.size() : (tag & 7U) != 0)) refuse_protobuf();
    const std::string_view content = bytes.substr(0, has_content ? number : 0);
    bytes.remove_prefix(content.size());
    const auto* field = std::ranges::find(wire_fields, std::pair(type, tag >> 3U),
                                          [](const WireField& each) { return std::pair(each.message, each.number); });
    if (field == wire_fields.end()) {
      if (!has_content && number != 0) refuse_protobuf();
      read_message("", content, depth + 1);
      continue;
    }
    if (number == 0 && field->wire != Wire::Texts && field->wire != Wire::Number) continue;
    Json& value = message[field->name];
    if (field->wire == Wire::Text) value = content;
    if (field->wire == Wire::Texts) value.push_back(content);
    if (field->wire == Wire::Number) value = static_cast<std::int64_t>(number);
    if (field->wire == Wire::Flag) value = true;
    if (field->wire == Wire::Message) value = read_message(field->type, content, depth + 1);
    if (field->wire == Wire::Messages) value.push_back(read_message(field->type, content, depth + 1));
    if (field->wire != Wire::Map) continue;
    const Json entry = read_message("Entry", content, depth + 1);
    value[entry.value("key", "")] = entry.value("value", "");
  }
  return message;
}

}  // namespace

Json from_protobuf(std::string_view body) {
  constexpr std::string_view magic("k8s\0", 4);
  if (!body.starts_with(magic)) refuse_protobuf();
  const Json envelope = read_message("Envelope", body.substr(magic.size()));
  Json object = envelope.value("type", Json::object());
  object.update(read_message(object.value("kind", ""), envelope.value("raw", "")));
  return object;
}

}  // namespace berth::api::kubernetes
