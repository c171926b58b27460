#pragma once

// The objects of one kind that some selectors name, as far as a caller may see them: listed in pages, and followed
// from a revision on, as Kubernetes' clients expect. Call these inside a transaction.

#include "api/auth/caller.h"
#include "api/operations/lists.h"
#include "api/transaction/site_store.h"
#include "base/json.h"

namespace berth::api {

/// One line of a watch.
std::string watch_event(std::string_view type, const Json& object);

class Collection {
 public:
  struct Query {
    engine::Kind kind = engine::Kind::Workload;
    std::string space;
    std::string label_selector;
    std::string field_selector;
  };
  /// How far a watch has come.
  struct Position {
    std::int64_t revision = 0;
    bool is_listing = false;  ///< It still sends what existed when it began.
    std::string cursor;
  };
  struct News {
    std::string lines;
    bool has_more = false;
  };

  Collection(const Caller& caller, const Query& query);

  /// With its resourceVersion. Throws Error if it is missing.
  static Json one(SiteStore& store, const Caller& caller, const engine::ObjectKey& key);

  /// A List as text; one page of it if the limit is not 0. `given` is what the page before said to continue with.
  void list(SiteStore& store, const Caller& caller, const std::string& given, std::int64_t limit,
            const Sink<std::string_view>& take) const;

  /// The first and the last revision that a watch can go on from.
  static std::pair<std::int64_t, std::int64_t> revisions(SiteStore& store);
  /// Moves the position on. Nothing if the events after it are gone.
  std::optional<News> watch(SiteStore& store, const Caller& caller, Position& position) const;

 private:
  /// Calls `visit` for up to `most` objects after the cursor, and moves that on. Returns false at the end.
  bool page(SiteStore& store, const Caller& caller, std::string& cursor, std::int64_t most,
            const std::function<void(Json)>& visit) const;
  News changes_after(SiteStore& store, const Caller& caller, std::int64_t& revision) const;

  [[nodiscard]] bool takes(const Caller& caller, const Name& name) const;
  [[nodiscard]] bool takes(const Caller& caller, const engine::Workload& workload) const;
  [[nodiscard]] bool takes(const Json& object) const;

  engine::Kind kind_;
  std::string space_;
  engine::LabelSelector labels_;
  engine::LabelSelector fields_;
};

}  // namespace berth::api
