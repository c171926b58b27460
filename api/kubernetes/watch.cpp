#include "api/kubernetes/watch.h"

#include "base/digest.h"
#include "storage/load.h"
#include "storage/records.h"
#include "storage/revisions.h"

namespace berth::api::kubernetes {
namespace {

constexpr std::int64_t most_in_a_part = 500;

std::string full_name_of(const Item& item) {
  return formatted("{}/{}", text_at(item.object, "/metadata/namespace"), text_at(item.object, "/metadata/name"));
}

/// All pods of a workload have its resourceVersion, and a change of that alone is no news.
std::uint64_t digest_of(const Item& item) {
  Json object = item.object;
  object["metadata"].erase("resourceVersion");
  return Digest().bytes(json_text(object)).value();
}

}  // namespace

Watch::Watch(SiteStore& store, Selection selection, ItemWriter::Form form, std::optional<std::int64_t> revision)
    : selection_(std::move(selection)),
      form_(form),
      revision_(revision.value_or(storage::site_revision(store.sql()))),
      sends_what_exists_(!revision) {}

bool Watch::polls() const {
  const engine::Kind kind = selection_.resource->stored_kind();
  return kind >= engine::Kind::Cohort && kind < engine::Kind::Workload;
}

void Watch::send(std::string_view type, const Item& item, News& news) const {
  news.lines += formatted("{{\"type\":\"{}\",\"object\":{}}}\n", type, ItemWriter::alone(item, form_));
}

void Watch::compare(const std::string& source_uid, const std::vector<Item>& items, bool is_gone, News& news) {
  Digests before = std::move(sent_[source_uid]);
  Digests now;
  for (const Item& item : items) {
    const std::string name = full_name_of(item);
    const auto known = before.extract(name);
    if (is_gone) send("DELETED", item, news);
    if (is_gone) continue;
    now[name] = digest_of(item);
    if (!known || known.mapped() != now[name]) send(known ? "MODIFIED" : "ADDED", item, news);
  }
  for (const auto& [name, digest] : before) {
    const auto parts = split(name, '/');
    Item stub{
        .object = {
            {"apiVersion", selection_.resource->version},
            {"kind", selection_.resource->kind},
            {"metadata", {{"namespace", parts.front()}, {"name", parts.back()}, {"resourceVersion", cat(revision_)}}}}};
    send("DELETED", stub, news);
  }
  now.empty() ? void(sent_.erase(source_uid)) : void(sent_[source_uid] = std::move(now));
}

void Watch::follow_events(SiteStore& store, View& view, std::set<std::string> changed_uids, News& news) {
  const Resource& resource = *selection_.resource;
  const auto revisions = storage::revisions_after(store.sql(), revision_, most_in_a_part);
  news.has_more = std::ssize(revisions) == most_in_a_part;
  is_stale_ = is_stale_ || !revisions.empty() || !changed_uids.empty();
  for (const storage::Revision& each : revisions) {
    revision_ = each.seq;
    if (resource.form == Resource::Form::Event) {
      for (const Item& item : view.items_of(storage::event_record(store.sql(), each.seq))) send("ADDED", item, news);
    } else if (each.kind == engine::Kind::Workload) {
      changed_uids.insert(each.uid);
    } else if (each.kind == resource.stored_kind()) {
      const engine::ObjectKey key{.kind = *each.kind, .name = each.name};
      const auto stored = storage::find_object(store.sql(), key);
      const bool is_gone = !stored || stored->uid != each.uid;
      if (is_gone && each.action == EventAction::Deleted && view.could_have_shown(key.name))
        sent_[each.uid][key.name.text()];
      if (!is_gone || each.action == EventAction::Deleted)
        compare(each.uid, is_gone ? std::vector<Item>() : view.items_of(*stored), is_gone, news);
    }
  }
  for (const std::string& uid : view.shows_workloads() ? changed_uids : std::set<std::string>()) {
    const auto id = storage::find_workload_by_uid(store.sql(), uid);
    if (!id) continue;
    const Name name = storage::workload_record(store.sql(), *id).record.name;
    if (resource.kind != "Pod" && !view.could_have_shown(name)) continue;
    compare(uid, view.items_of(storage::load_workload(store.sql(), store.definitions(), *id)),
            storage::find_workload(store.sql(), name) != id, news);
  }
}

void Watch::compare_all(View& view, News& news) {
  std::string cursor;
  view.page(cursor, unlimited,
            [&](const std::string& uid, const std::vector<Item>& items) { compare(uid, items, false, news); });
  is_stale_ = false;
  compared_at_ = std::chrono::steady_clock::now();
}

std::optional<Watch::News> Watch::next(SiteStore& store, const Caller& caller,
                                       const std::set<std::string>& changed_uids) {
  if (revision_ < storage::oldest_revision(store.sql()) || revision_ > storage::site_revision(store.sql()))
    return std::nullopt;
  View view(store, caller, selection_);
  News news;
  changed_meanwhile_.insert(changed_uids.begin(), changed_uids.end());
  if (cursor_) {
    const auto note = [&](const std::string& uid, const std::vector<Item>& items) {
      for (const Item& item : items) {
        if (sends_what_exists_) send("ADDED", item, news);
        if (selection_.resource->form != Resource::Form::Event) sent_[uid][full_name_of(item)] = digest_of(item);
      }
    };
    news.has_more = true;
    if (view.page(*cursor_, most_in_a_part, note)) return news;
    cursor_.reset();
    if (!sends_what_exists_) doubt_what_has_changed(store);
    return news;
  }
  follow_events(store, view, std::exchange(changed_meanwhile_, {}), news);
  if (is_stale_ && polls() && std::chrono::steady_clock::now() > compared_at_ + Seconds(1)) compare_all(view, news);
  return news;
}

/// The client has listed these as they were before.
void Watch::doubt_what_has_changed(SiteStore& store) {
  const auto doubt = [](Digests& digests) {
    for (auto& [name, digest] : digests) digest = 0;
  };
  std::set<std::string> uids = changed_meanwhile_;
  for (const storage::Revision& each : storage::revisions_after(store.sql(), revision_, -1)) {
    uids.insert(each.uid);
    if (each.action == EventAction::Created) sent_.erase(each.uid);
  }
  for (auto& [uid, digests] : sent_) {
    if (uids.contains(uid) || (polls() && !uids.empty())) doubt(digests);
  }
}

}  // namespace berth::api::kubernetes
