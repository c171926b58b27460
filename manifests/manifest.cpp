#include "manifests/manifest.h"

#include <berth/error.h>

#include <nlohmann/json.hpp>

#include "manifests/jobs.h"
#include "manifests/kinds.h"
#include "manifests/selectors.h"
#include "manifests/workload.h"

namespace berth::manifests {

using namespace engine;

namespace {

bool find_path(const Json& from, const Json* target, Path& path) {
  if (&from == target) return true;
  if (!from.is_structured()) return false;
  for (const auto& member : from.items()) {
    path.push_back(member.key());
    if (find_path(member.value(), target, path)) return true;
    path.pop_back();
  }
  return false;
}

Path path_of(const FieldError& error, const Json& root) {
  Path path;
  find_path(root, error.at, path);
  if (!error.key.empty()) path.push_back(error.key);
  return path;
}

/// As in "spec.podSets[0].count".
std::string path_text(const Path& path) {
  std::string text;
  for (const std::string& step : path) {
    const bool is_word = std::ranges::all_of(step, [](unsigned char c) { return std::isalpha(c) != 0; });
    text += is_word ? cat(text.empty() ? "" : ".", step) : formatted("[{}]", step);
  }
  return text;
}

[[noreturn]] void refuse_at(const File& file, Path place, std::string_view object, const Path& field,
                            std::string_view message) {
  place.insert(place.end(), field.begin(), field.end());
  // Text that berth wrote itself has no name, and its lines mean nothing to the user.
  const std::string where = file.name.empty() ? "" : formatted("{}:{}: ", file.name, line_of(file.text, place));
  throw Error(Error::Code::Invalid,
              cat(where, object, object.empty() ? "" : ": ", path_text(field), field.empty() ? "" : ": ", message));
}

void read_metadata(const Field& object, const std::string& space, Manifest& manifest) {
  const Kind kind = manifest.key.kind;
  const Field metadata = kind == Kind::Configuration ? object.map_at("metadata") : object["metadata"].required();
  metadata.expect(schema::object_meta);
  if (is_namespaced(kind)) manifest.key.name.space = metadata.with_default("namespace", space).text(dns_label);
  if (kind != Kind::Configuration) {
    const Grammar& grammar = kind == Kind::Namespace ? dns_label : subdomain;
    if (metadata["name"].optional_text().empty() && metadata["generateName"]) {
      manifest.generate_name = metadata["generateName"].text().substr(0, 58);
      metadata["generateName"].check(grammar.accepts(manifest.generate_name + "x"),
                                     formatted("must begin a name of {}", grammar.description));
    } else {
      manifest.key.name.name = metadata["name"].text(grammar);
    }
  }
  if (!object.reading().importing) return;
  manifest.uid = metadata["uid"].optional_text(uid_text);
  manifest.created_at = metadata["creationTimestamp"].optional_time();
  manifest.generation = metadata["generation"] ? metadata["generation"].long_integer(0) : 1;
}

void read_queue_status(const Field& status, Manifest& manifest) {
  if (const Field memory = status["berth"]; memory && manifest.key.kind == Kind::ClusterQueue) {
    QueueMemory& read = manifest.queue_memory.emplace(memory["sticky"].optional_text());
    for (const Field& item : memory["blockedClasses"].items())
      read.blocked.insert(static_cast<ClassId>(item.long_integer()));
    read.needs_quota = memory["needsQuota"].boolean_or(false);
    read.wake_at = memory["wakeAt"].optional_time();
    if (const Field promises = memory["promises"]) read.promises = static_cast<std::uint64_t>(promises.long_integer());
    for (const Field& item : memory["shares"].items())
      manifest.shares[item["user"].text()] = {
          .share = item["share"].real(), .average = item["average"].real(), .since = item["since"].time()};
  }
  for (const Field& ledger : status["berth"]["ledgers"].items()) {
    for (const Field& line : ledger["lines"].items()) {
      const Expense expense{.by = {.cluster_queue = line["clusterQueue"].text(), .user = line["user"].text()},
                            .resource = line["resource"].text()};
      const double used = line["amountMicroseconds"].real();
      line.check(used >= 0 && used < 1e30, "its amountMicroseconds is out of range");
      manifest.ledgers[{.from = ledger["from"].time(), .until = ledger["until"].time()}][expense] = used;
    }
  }
  if (const Field usage = status["fairSharing"]["admissionFairSharingStatus"];
      usage && manifest.key.kind == Kind::LocalQueue) {
    manifest.usage_history = {.consumed = read_resources(usage["consumedResources"]),
                              .sampled_at = status["berth"]["sampledAt"].optional_time()};
  }
}

void read_site_object(const Field& object, Manifest& manifest) {
  const Kind kind = manifest.key.kind;
  const Field metadata = object["metadata"];
  read_labels(metadata["labels"]);
  read_annotations(metadata["annotations"]);
  manifest.object = read_object(kind, object);
  if (object.reading().importing && kind >= Kind::ClusterQueue) read_queue_status(object["status"], manifest);

  if (kind != Kind::Node && kind != Kind::Pod && kind != Kind::AdmissionCheck) object.erase("status");
  object.erase("apiVersion");
  object.erase("kind");
  std::erase_if(metadata.json().get_ref<Json::object_t&>(), [](const auto& member) {
    return (member.first != "labels" && member.first != "annotations") || member.second.empty();
  });
  manifest.document = object.json().dump();
}

/// In a dump of a cluster one piece of work is several objects: a JobSet, its Jobs, its Workload, and a Workload for
/// each option. In berth it is one workload, and must run once.
class Ownership {
 public:
  /// Notes what the object stands for. Returns false if it is only a part of another.
  bool note(const Field& object, const std::string& space) {
    bool is_whole = true;
    for (const Field& owner : object["metadata"]["ownerReferences"].items()) {
      const std::string kind = owner["kind"].optional_text();
      const bool is_workload = object.reading().kind == "Workload";
      if (is_workload) has_workload_.insert({kind, {.name = owner["name"].optional_text(), .space = space}});
      is_whole = is_whole && kind != (is_workload ? "Workload" : "JobSet");
    }
    return is_whole;
  }

  /// A job whose Workload is there too, since that has its status.
  [[nodiscard]] bool is_repeat(const Manifest& manifest) const {
    const Origin origin = manifest.workload ? manifest.workload->written->definition.run.origin : Origin::Workload;
    return origin >= Origin::Job && has_workload_.contains({std::string(name_of(origin)), manifest.key.name});
  }

 private:
  std::set<std::pair<std::string, Name>> has_workload_;
};

class FileReader {
 public:
  FileReader(const File& file, Purpose purpose, const std::string& space, WorkloadReader& workloads,
             Ownership& ownership, Manifests& result)
      : file_(file), purpose_(purpose), space_(space), workloads_(workloads), ownership_(ownership), result_(result) {}

  void read_all(Json& list, const Path& above) {
    for (std::size_t i = 0; i < list.size(); ++i) {
      Path path = above;
      path.push_back(cat(i));
      read_one(list[i], std::move(path));
      list[i] = nullptr;
    }
  }

 private:
  void read_one(Json& value, Path path) {
    if (value.is_null()) return;
    if (value.is_array()) return read_all(value, path);
    Reading reading{.importing = purpose_ == Purpose::Import, .warnings = &result_.warnings};
    Manifest manifest{.file = &file_, .path = std::move(path)};
    const Field object(value, reading);
    const auto refuse = [&](const Path& field, std::string_view message) {
      const Name& name = manifest.key.name;
      const std::string shown = name.name.empty()    ? manifest.generate_name
                                : name.space.empty() ? name.name
                                                     : name.text();
      refuse_at(file_, manifest.path, trim(formatted("{} {}", reading.kind, shown)), field, message);
    };
    try {
      object.check(value.is_object(), "expected an object with apiVersion and kind");
      if (object["kind"].text().ends_with("List")) return read_list(object, manifest.path);
      if (read_manifest(object, reading, manifest)) result_.items.push_back(std::move(manifest));
    } catch (const FieldError& error) {
      refuse(path_of(error, value), error.message);
    } catch (const Json::type_error&) {
      refuse({}, "holds text that is not UTF-8");
    }
  }

  void read_list(const Field& list, Path path) {
    if (list["items"].items().empty()) return;
    path.emplace_back("items");
    read_all(list["items"].json(), path);
  }

  bool read_manifest(const Field& object, Reading& reading, Manifest& manifest) {
    const auto kind = identify(object, reading);
    if (!kind) return false;
    manifest.key.kind = *kind;
    read_metadata(object, space_, manifest);
    if (kind == Kind::Workload && !ownership_.note(object, manifest.key.name.space)) return false;
    if (purpose_ == Purpose::Delete) {
      object["metadata"]["name"].check(manifest.generate_name.empty(), "is required for deleting");
    } else if (kind != Kind::Workload) {
      read_site_object(object, manifest);
    } else {
      if (reading.kind == "Job") job_to_workload(object);
      if (reading.kind == "JobSet") job_set_to_workload(object);
      manifest.workload = std::make_unique<WorkloadManifest>(workloads_.read(object));
    }
    return true;
  }

  const File& file_;
  Purpose purpose_;
  const std::string& space_;
  WorkloadReader& workloads_;
  Ownership& ownership_;
  Manifests& result_;
};

}  // namespace

void Manifest::refuse(std::string_view field, std::string_view message) const {
  refuse_at(*file, path, key.text(), field.empty() ? Path() : split(field, '.'), message);
}

Manifests read_manifests(const std::vector<File>& files, Purpose purpose, const std::string& space) {
  Manifests result;
  WorkloadReader workloads;
  Ownership ownership;
  for (const File& file : files) {
    Json documents = parse_documents(file.name, file.text);
    FileReader(file, purpose, space, workloads, ownership, result).read_all(documents, {});
  }
  std::erase_if(result.items, [&](const Manifest& manifest) { return ownership.is_repeat(manifest); });
  return result;
}

Manifests read_own_manifests(Json objects, const std::string& space) {
  static const File nameless;
  Manifests result;
  WorkloadReader workloads;
  Ownership ownership;
  FileReader(nameless, Purpose::Apply, space, workloads, ownership, result).read_all(objects, {});
  return result;
}

void read_document(const File& file, const std::function<void(const Field&)>& read) {
  Json documents = parse_documents(file.name, file.text);
  const auto filled = [](const Json& each) { return !each.is_null(); };
  if (std::ranges::count_if(documents, filled) != 1)
    throw Error(Error::Code::Invalid, file.name + ": expected one document");
  const auto root = std::ranges::find_if(documents, filled);
  const Reading reading;
  try {
    read(Field(*root, reading));
  } catch (const FieldError& error) {
    refuse_at(file, {cat(root - documents.begin())}, "", path_of(error, *root), error.message);
  }
}

Object parse_object(Kind kind, const std::string& document) {
  Json parsed = Json::parse(document);
  return read_object(kind, Field(parsed, {.importing = true, .strict = false}));
}

}  // namespace berth::manifests
