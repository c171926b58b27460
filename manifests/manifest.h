#pragma once

// Where files come in: from text to checked objects, or to one error that says where the fault is.

#include <berth/requests.h>

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/model/site.h"
#include "manifests/documents.h"

namespace berth::manifests {

inline constexpr std::string_view kueue_version = "kueue.x-k8s.io/v1beta2";

std::string_view api_version_of(engine::Kind kind);

/// A definition, with the document from which it can be read again.
struct WrittenDefinition {
  engine::Definition definition;
  std::string document;
};

struct WorkloadManifest {
  engine::Workload workload;
  std::shared_ptr<const WrittenDefinition> written;
  bool gives_priority = false;
  bool gives_active = false;
  bool exact = false;  ///< Its status is from berth's own export.
};

/// One object of a file: checked, with its defaults filled in, in the form of v1beta2.
struct Manifest {
  engine::ObjectKey key;  ///< Without a name if one is to be generated.
  std::string generate_name;
  std::string uid;
  std::optional<Time> created_at;
  std::int64_t generation = 1;

  /// For any kind but Workload: the object, and its document without name, uid, times and derived status.
  std::optional<engine::Object> object;
  std::string document;
  std::optional<engine::QueueMemory> queue_memory;
  std::optional<engine::UsageHistory> usage_history;
  ByName<engine::ShareHistory> shares;  ///< By user.
  std::map<engine::Period, engine::Ledger> ledgers;

  std::unique_ptr<WorkloadManifest> workload;

  const File* file = nullptr;
  Path path;

  /// Throws berth::Error, naming the file, the line, the object and the field, as in "spec.clusterQueue".
  [[noreturn]] void refuse(std::string_view field, std::string_view message) const;
};

enum class Purpose : std::uint8_t {
  Apply,   ///< Uids, times and status are ignored.
  Import,  ///< They are kept.
  Delete,  ///< Only kinds and names are read.
};

struct Manifests {
  std::vector<Manifest> items;
  std::set<std::string> warnings;
};

/// All objects of the files, which must outlive the result. Throws berth::Error at the first fault.
/// `space` is the namespace of those that name none.
Manifests read_manifests(const std::vector<File>& files, Purpose purpose, const std::string& space);

/// The same for a list of objects that berth has made itself, to be applied.
Manifests read_own_manifests(Json objects, const std::string& space);

class Field;

/// For a file that is one document, and no manifest. Throws berth::Error if `read` finds a fault in a field.
void read_document(const File& file, const std::function<void(const Field&)>& read);

/// Reads a stored document again.
engine::Object parse_object(engine::Kind kind, const std::string& document);

}  // namespace berth::manifests
