#include "storage/definitions.h"

#include "base/digest.h"
#include "manifests/definition.h"

namespace berth::storage {

Definitions::Pointer Definitions::keep(std::int64_t id, engine::Definition definition) {
  if (parsed_.size() >= sweep_at_) {
    std::erase_if(parsed_, [](const auto& entry) { return entry.second.expired(); });
    sweep_at_ = 2 * parsed_.size() + 64;
  }
  definition.id = id;
  Pointer kept = std::make_shared<engine::Definition>(std::move(definition));
  parsed_[id] = kept;
  return kept;
}

Definitions::Pointer Definitions::intern(const manifests::WrittenDefinition& written) {
  const std::uint64_t digest = Digest().bytes(written.document).value();
  auto id = sql_.integer("SELECT id FROM definitions WHERE digest = ? AND document = ?", digest, written.document);
  if (!id) {
    sql_.run("INSERT INTO definitions VALUES (NULL, ?, ?)", digest, written.document);
    id = sql_.inserted_id();
  }
  Pointer known = parsed_[*id].lock();
  return known ? known : keep(*id, written.definition);
}

Definitions::Pointer Definitions::load(std::int64_t id) {
  Pointer known = parsed_[id].lock();
  return known ? known : keep(id, manifests::parse_definition(document(id)));
}

std::string Definitions::document(std::int64_t id) {
  return sql_.text("SELECT document FROM definitions WHERE id = ?", id);
}

}  // namespace berth::storage
