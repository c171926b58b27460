#include "api/operations/collection.h"

#include "api/operations/naming.h"
#include "api/operations/object_writer.h"
#include "manifests/manifest.h"
#include "manifests/selector_text.h"
#include "storage/load.h"
#include "storage/revisions.h"

namespace berth::api {

using namespace engine;

namespace {

constexpr std::int64_t objects_in_a_part = 500;

Json at_revision(Json object, std::int64_t revision) {
  object["metadata"]["resourceVersion"] = cat(revision);
  return object;
}

/// What has happened to one object within a run of events.
struct Happening {
  storage::Revision last;
  bool created = false;
  bool updated = false;
};

}  // namespace

std::string watch_event(std::string_view type, const Json& object) {
  return json_text({{"type", type}, {"object", object}}) + "\n";
}

Collection::Collection(const Caller& caller, const Query& query)
    : kind_(query.kind),
      space_(query.space),
      labels_(manifests::parse_selector(query.label_selector)),
      fields_(manifests::parse_selector(query.field_selector)) {
  caller.check_namespace(space_);
  for (const Requirement& each : fields_.requirements) {
    if (each.key == "metadata.name" || each.key == "metadata.namespace") continue;
    throw Error(Error::Code::Invalid,
                formatted("fieldSelector: {} is neither metadata.name nor metadata.namespace", each.key));
  }
}

Json Collection::one(SiteStore& store, const Caller& caller, const ObjectKey& key) {
  ObjectWriter writer(store, caller, manifests::Form::Kueue);
  if (key.kind != Kind::Workload) {
    const storage::StoredObject stored = existing_object(store, caller, key);
    return at_revision(writer.write(stored), storage::revision_of(store.sql(), stored));
  }
  const Workload workload = inspected_workload(store, caller, key.name);
  return at_revision(writer.write(workload), storage::revision_of(store.sql(), workload.id));
}

bool Collection::takes(const Caller& caller, const Name& name) const {
  return (space_.empty() || space_ == name.space) && caller.sees(name.space) &&
         fields_.matches({{"metadata.name", name.name}, {"metadata.namespace", name.space}});
}

bool Collection::takes(const Caller& caller, const Workload& workload) const {
  return takes(caller, workload.name) && labels_.matches(workload.spec.definition->labels) &&
         caller.may_inspect(workload.name, workload.submitted_by);
}

bool Collection::takes(const Json& object) const {
  return labels_.matches(object["metadata"].value("labels", Labels()));
}

bool Collection::page(SiteStore& store, const Caller& caller, std::string& cursor, std::int64_t most,
                      const std::function<void(Json)>& visit) const {
  ObjectWriter writer(store, caller, manifests::Form::Kueue);
  if (kind_ != Kind::Workload) {
    const auto parts = split(cursor, '_');
    const Name after{.name = parts.back(), .space = parts.front()};
    return storage::visit_objects(store.sql(), kind_, space_, after, [&](const storage::StoredObject& stored) {
      if (!takes(caller, stored.key.name)) return true;
      Json object = writer.write(stored);
      if (!takes(object)) return true;
      if (most-- == 0) return false;
      cursor = formatted("{}_{}", stored.key.name.space, stored.key.name.name);
      visit(at_revision(std::move(object), storage::revision_of(store.sql(), stored)));
      return true;
    });
  }
  for (;;) {
    const WorkloadId after{parse_integer(cursor).value_or(0)};
    const auto workloads = storage::load_workloads(store.sql(), store.definitions(), space_, after, objects_in_a_part);
    if (workloads.empty()) return false;
    for (const auto& [id, workload] : workloads) {
      const bool taken = takes(caller, workload);
      if (taken && most-- == 0) return true;
      cursor = cat(static_cast<std::int64_t>(id));
      if (taken) visit(at_revision(writer.write(workload), storage::revision_of(store.sql(), id)));
    }
  }
}

void Collection::list(SiteStore& store, const Caller& caller, const std::string& given, std::int64_t limit,
                      const Sink<std::string_view>& take) const {
  // Pages are read at different times. All have the first one's revision, so a watch from there misses nothing.
  const auto dot = given.find('.');
  const auto revision = given.empty() ? storage::site_revision(store.sql()) : parse_integer(given.substr(0, dot));
  std::string cursor = given.substr(dot + 1);
  const bool is_cursor = kind_ == Kind::Workload ? parse_integer(cursor).has_value() : contains(cursor, '_');
  if (!revision || (!given.empty() && !is_cursor))
    throw Error(Error::Code::Invalid, formatted("continue: no list gave {}", given));

  Json head =
      at_revision({{"apiVersion", manifests::api_version_of(kind_)}, {"kind", cat(name_of(kind_), "List")}}, *revision);
  // Only the end of a page tells what its head has to say.
  std::vector<std::string> held;
  if (limit > 0 && page(store, caller, cursor, limit, [&](const Json& item) { held.push_back(item.dump()); }))
    head["metadata"]["continue"] = formatted("{}.{}", *revision, cursor);
  ListWriter items(take, head);
  for (const std::string& item : held) items.add_text(item);
  if (limit == 0) page(store, caller, cursor, unlimited, [&](const Json& item) { items.add(item); });
  items.finish();
}

/// Only the present state is stored, so an object that changed several times in a row is sent once.
Collection::News Collection::changes_after(SiteStore& store, const Caller& caller, std::int64_t& revision) const {
  const auto revisions = storage::revisions_after(store.sql(), revision, objects_in_a_part);
  ByName<Happening> by_uid;
  for (const storage::Revision& each : revisions) {
    revision = each.seq;
    if (each.kind != kind_ || !takes(caller, each.name)) continue;
    Happening& happening = by_uid[each.uid];
    happening.created = happening.created || each.action == EventAction::Created;
    happening.updated = happening.updated || each.action == EventAction::Updated;
    if (happening.last.action != EventAction::Deleted) happening.last = each;
  }

  ObjectWriter writer(store, caller, manifests::Form::Kueue);
  std::map<std::int64_t, std::string> lines;
  for (const auto& [uid, happening] : by_uid) {
    const auto& [seq, action, kind, name, same_uid, id] = happening.last;
    Json object{{"apiVersion", manifests::api_version_of(kind_)},
                {"kind", name_of(kind_)},
                {"metadata", {{"name", name.name}, {"uid", uid}}}};
    if (!name.space.empty()) object["metadata"]["namespace"] = name.space;
    bool selected = true;
    if (kind_ == Kind::Workload) {
      const Workload workload = storage::load_workload(store.sql(), store.definitions(), id);
      if (!caller.may_inspect(workload.name, workload.submitted_by)) continue;
      object = writer.write(workload);
      selected = takes(object);
    } else if (const auto stored = storage::find_object(store.sql(), {.kind = kind_, .name = name});
               stored && stored->uid == uid) {
      object = writer.write(*stored);
      selected = takes(object);
    }
    object = at_revision(std::move(object), seq);
    if (selected && (happening.created || action != EventAction::Deleted))
      lines[seq] = watch_event(happening.created ? "ADDED" : "MODIFIED", object);
    // Its former labels are not known, so any edit may have taken it out of the selection.
    if (selected ? action == EventAction::Deleted : happening.updated && !happening.created)
      lines[seq] += watch_event("DELETED", object);
  }
  News news{.has_more = std::ssize(revisions) == objects_in_a_part};
  for (const auto& [seq, line] : lines) news.lines += line;
  return news;
}

std::pair<std::int64_t, std::int64_t> Collection::revisions(SiteStore& store) {
  return {storage::oldest_revision(store.sql()), storage::site_revision(store.sql())};
}

std::optional<Collection::News> Collection::watch(SiteStore& store, const Caller& caller, Position& position) const {
  if (position.is_listing) {
    News news{.has_more = true};
    position.is_listing = page(store, caller, position.cursor, objects_in_a_part,
                               [&](const Json& item) { news.lines += watch_event("ADDED", item); });
    return news;
  }
  if (position.revision < storage::oldest_revision(store.sql())) return std::nullopt;
  return changes_after(store, caller, position.revision);
}

}  // namespace berth::api
