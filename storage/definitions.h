#pragma once

// A hundred thousand like workloads cost one row and one parse.

#include <memory>
#include <unordered_map>

#include "manifests/manifest.h"
#include "storage/sql.h"

namespace berth::storage {

/// Stored definitions, each parsed once for as long as some workload in memory uses it.
class Definitions {
 public:
  using Pointer = std::shared_ptr<const engine::Definition>;

  explicit Definitions(Sql& sql) : sql_(sql) {}

  /// Finds an equal one, or stores this.
  Pointer intern(const manifests::WrittenDefinition& written);
  Pointer load(std::int64_t id);
  std::string document(std::int64_t id);

  /// After a rollback, when ids may come to mean something else.
  void forget() { parsed_.clear(); }

 private:
  Pointer keep(std::int64_t id, engine::Definition definition);

  Sql& sql_;
  std::unordered_map<std::int64_t, std::weak_ptr<const engine::Definition>> parsed_;
  std::size_t sweep_at_ = 0;
};

}  // namespace berth::storage
