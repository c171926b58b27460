#include "api/kubernetes/patches.h"

#include <berth/error.h>

#include "base/cells.h"
#include "base/lookup.h"
#include "base/text.h"

namespace berth::api::kubernetes {
namespace {

/// In a strategic merge patch, the items of these lists are matched by a key. Any other list is replaced.
const char* merge_key_of(std::string_view list) {
  static const ByName<const char*> keys{{"containers", "name"},
                                        {"initContainers", "name"},
                                        {"ephemeralContainers", "name"},
                                        {"env", "name"},
                                        {"volumes", "name"},
                                        {"imagePullSecrets", "name"},
                                        {"schedulingGates", "name"},
                                        {"resourceClaims", "name"},
                                        {"ports", "containerPort"},
                                        {"volumeMounts", "mountPath"},
                                        {"volumeDevices", "devicePath"},
                                        {"hostAliases", "ip"},
                                        {"topologySpreadConstraints", "topologyKey"},
                                        {"conditions", "type"},
                                        {"addresses", "type"},
                                        {"ownerReferences", "uid"}};
  const auto* found = lookup(keys, list);
  return found ? *found : nullptr;
}

void merge_strategically(Json& target, const Json& patch);

std::ptrdiff_t place_in(const Json& list, const char* key, const Json& item) {
  return std::ranges::find(list, item.at(key), [key](const Json& each) { return each.value(key, Json()); }) -
         list.begin();
}

void merge_list(Json& list, const Json& patch, const char* key) {
  const Json replace{{"$patch", "replace"}};
  if (!list.is_array() || contains(patch, replace)) list = Json::array();
  for (const Json& item : patch) {
    if (item == replace) continue;
    const auto place = static_cast<std::size_t>(place_in(list, key, item));
    if (item.value("$patch", "") != "delete") {
      merge_strategically(list[place], item);
    } else if (place < list.size()) {
      list.erase(place);
    }
  }
}

void merge_strategically(Json& target, const Json& patch) {
  constexpr std::string_view order = "$setElementOrder/";
  if (!patch.is_object()) return void(target = patch);
  if (!target.is_object() || patch.contains("$patch")) target = Json::object();
  if (patch.contains("$retainKeys"))
    std::erase_if(target.get_ref<Json::object_t&>(),
                  [&](const auto& each) { return !contains(patch["$retainKeys"], Json(each.first)); });
  for (const auto& [name, value] : patch.get_ref<const Json::object_t&>()) {
    if (name.starts_with('$')) continue;
    const char* key = value.is_array() ? merge_key_of(name) : nullptr;
    key ? merge_list(target[name], value, key) : merge_strategically(target[name], value);
    if (value.is_null()) target.erase(name);
  }
  for (const auto& entry : patch.get_ref<const Json::object_t&>()) {
    const std::string list = entry.first.starts_with(order) ? entry.first.substr(order.size()) : "";
    const char* key = merge_key_of(list);
    if (key && target.contains(list))
      std::ranges::stable_sort(target[list].get_ref<Json::array_t&>(), {},
                               [&](const Json& item) { return place_in(entry.second, key, item); });
  }
}

}  // namespace

void apply_patch(Json& object, const Json& patch, std::string_view content_type) try {
  if (content_type.starts_with("application/json-patch+json")) {
    // Each copy could double the object.
    constexpr std::ptrdiff_t most_copies = 4;
    if (std::ranges::count(patch, "copy", [](const Json& step) { return text_at(step, "/op"); }) > most_copies)
      throw Error(Error::Code::Invalid, formatted("a patch may copy at most {} times", most_copies));
    object = object.patch(patch);
  } else if (content_type.starts_with("application/strategic-merge-patch+json")) {
    merge_strategically(object, patch);
  } else {
    object.merge_patch(patch);
  }
} catch (const Json::exception& error) {
  const std::string_view cause = error.what();
  throw Error(Error::Code::Invalid, cat("the patch does not apply:", cause.substr(cause.find(']') + 1)));
}

}  // namespace berth::api::kubernetes
