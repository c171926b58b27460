#pragma once

// Follows a View. A pod's start or a queue's count has no event in the audit, so this compares each source that may
// have changed with what was sent of it.

#include <chrono>

#include "api/kubernetes/view.h"

namespace berth::api::kubernetes {

class Watch {
 public:
  struct News {
    std::string lines;
    bool has_more = false;
  };

  /// Without a revision it first sends all that there is.
  Watch(SiteStore& store, Selection selection, ItemWriter::Form form, std::optional<std::int64_t> revision);

  /// `changed_uids` are the workloads that commits have changed since the last call. Nothing if events are gone.
  std::optional<News> next(SiteStore& store, const Caller& caller, const std::set<std::string>& changed_uids);

  /// Any change can change a queue's status, so it is looked at only once a second. Ask again, even without a commit.
  [[nodiscard]] bool polls() const;

 private:
  using Digests = ByName<std::uint64_t>;  ///< By NAMESPACE/NAME.

  void compare(const std::string& source_uid, const std::vector<Item>& items, bool is_gone, News& news);
  void follow_events(SiteStore& store, View& view, std::set<std::string> changed_uids, News& news);
  void doubt_what_has_changed(SiteStore& store);
  void compare_all(View& view, News& news);
  void send(std::string_view type, const Item& item, News& news) const;

  Selection selection_;
  ItemWriter::Form form_;
  std::int64_t revision_;
  bool sends_what_exists_;
  std::optional<std::string> cursor_{""};  ///< While it goes through what exists.
  std::set<std::string> changed_meanwhile_;
  ByName<Digests> sent_;  ///< By source.
  bool is_stale_ = false;
  std::chrono::steady_clock::time_point compared_at_;
};

}  // namespace berth::api::kubernetes
