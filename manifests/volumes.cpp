#include "manifests/volumes.h"

#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/lookup.h"
#include "manifests/schema/jobs.h"

namespace berth::manifests {
namespace {

/// Reads a copy, so that what is stored stays as it was written.
void for_each_usable(const Field& list, std::string_view what, const std::function<void(const Field&)>& read) {
  if (!list) return;
  if (!list.json().is_array()) return list.warn(formatted("{} is not used: it must be a list", what));
  for (Json item : list.json()) {
    try {
      read(Field(item, list.reading()));
    } catch (const FieldError& error) {
      list.warn(formatted("{}: {} is not used: {}{}{}", what,
                          item.is_object() ? item.value("name", Json()).dump() : item.dump(), error.key,
                          error.key.empty() ? "" : " ", error.message));
    }
  }
}

std::string absolute_path(const Field& field) {
  std::string path = field.text();
  field.check(path.starts_with('/'), "its path must be absolute");
  return path;
}

}  // namespace

std::map<std::string, Mount> read_volumes(const Field& list) {
  std::map<std::string, Mount> volumes;
  for_each_usable(list, "volumes", [&](const Field& item) {
    const std::string name = item["name"].text(dns_label);
    if (const Field host = item["hostPath"]) {
      volumes[name] = {.source = absolute_path(host["path"]),
                       .creates_source = host["type"].optional_text() == "DirectoryOrCreate"};
      return;
    }
    const Field empty = item["emptyDir"];
    item.check(static_cast<bool>(empty), "berth has only hostPath and emptyDir");
    volumes[name] = {.source = name};
    if (empty["sizeLimit"] || !empty["medium"].optional_text().empty())
      item.warn("an emptyDir is a folder on the node's disk, with no sizeLimit; at /dev/shm it is the node's own");
  });
  return volumes;
}

std::vector<Mount> read_mounts(const Field& list, const std::map<std::string, Mount>& volumes) {
  std::vector<Mount> mounts;
  for_each_usable(list, "volumeMounts", [&](const Field& item) {
    item.expect(schema::volume_mount);
    const Mount* volume = lookup(volumes, item["name"].text());
    item.check(volume != nullptr, "the pod has no such hostPath or emptyDir");
    Mount mount = *volume;
    mount.target = absolute_path(item["mountPath"]);
    mount.read_only = item["readOnly"].boolean_or(false);
    if (const std::string part = item["subPath"].optional_text(); !part.empty()) {
      item.check(!part.starts_with('/') && !contains(split(part, '/'), ".."), "its subPath must lie within the volume");
      mount.source = std::filesystem::path(mount.source) / part;
      mount.creates_source = true;
    }
    // Manifests do that only to get more shared memory than a container has by default.
    if (mount.target != "/dev/shm" || mount.source.starts_with('/')) mounts.push_back(std::move(mount));
  });
  return mounts;
}

}  // namespace berth::manifests
