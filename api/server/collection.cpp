#include "api/server/collection.h"

#include "api/client/wire.h"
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

std::string watch_event(std::string_view type, const Json& object) {
  return json_text({{"type", type}, {"object", object}}) + "\n";
}

/// What has happened to one object within a run of events.
struct Happening {
  storage::Revision last;
  bool created = false;
  bool updated = false;
};

}  // namespace

Collection::Collection(Kind kind, const Call& call)
    : kind_(kind),
      space_(http::field(call.parameters, "namespace")),
      labels_(manifests::parse_selector(call.query("labelSelector"))),
      fields_(manifests::parse_selector(call.query("fieldSelector"))) {
  call.core().caller().check_namespace(space_);
  for (const Requirement& each : fields_.requirements) {
    if (each.key == "metadata.name" || each.key == "metadata.namespace") continue;
    throw Error(Error::Code::Invalid,
                cat("fieldSelector: ", each.key, " is neither metadata.name nor metadata.namespace"));
  }
}

Json Collection::one(SiteStore& core, const ObjectKey& key) {
  ObjectWriter writer(core, manifests::Form::Kueue);
  if (key.kind != Kind::Workload) {
    const storage::StoredObject stored = existing_object(core, key);
    return at_revision(writer.write(stored), storage::revision_of(core.sql(), stored));
  }
  const Workload workload = inspected_workload(core, {key.name.name, key.name.space});
  return at_revision(writer.write(workload), storage::revision_of(core.sql(), workload.id));
}

bool Collection::takes(const SiteStore& core, const ScopedName& name) const {
  return (space_.empty() || space_ == name.space) && core.caller().sees(name.space) &&
         fields_.matches({{"metadata.name", name.name}, {"metadata.namespace", name.space}});
}

bool Collection::takes(const SiteStore& core, const Workload& workload) const {
  return takes(core, workload.name) && labels_.matches(workload.spec.definition->labels) &&
         core.caller().may_inspect(workload.name, workload.submitted_by);
}

bool Collection::takes(const Json& object) const {
  return labels_.matches(object["metadata"].value("labels", Labels()));
}

bool Collection::page(SiteStore& core, std::string& cursor, std::int64_t most,
                      const std::function<void(Json)>& visit) const {
  ObjectWriter writer(core, manifests::Form::Kueue);
  if (kind_ != Kind::Workload) {
    const auto parts = split(cursor, '_');
    const ScopedName after{parts.front(), parts.back()};
    for (const storage::StoredObject& stored : storage::list_objects(core.sql(), kind_, space_)) {
      if ((!cursor.empty() && stored.key.name <= after) || !takes(core, stored.key.name)) continue;
      Json object = writer.write(stored);
      if (!takes(object)) continue;
      if (most-- == 0) return true;
      cursor = cat(stored.key.name.space, "_", stored.key.name.name);
      visit(at_revision(std::move(object), storage::revision_of(core.sql(), stored)));
    }
    return false;
  }
  for (;;) {
    const WorkloadId after{parse_integer(cursor).value_or(0)};
    const auto workloads = storage::load_workloads(core.sql(), core.definitions(), space_, after, objects_in_a_part);
    if (workloads.empty()) return false;
    for (const auto& [id, workload] : workloads) {
      const bool taken = takes(core, workload);
      if (taken && most-- == 0) return true;
      cursor = cat(static_cast<std::int64_t>(id));
      if (taken) visit(at_revision(writer.write(workload), storage::revision_of(core.sql(), id)));
    }
  }
}

Reply Collection::list(const Call& call) const {
  // Pages are read at different times. All have the first one's revision, so a watch from there misses nothing.
  const std::string given = call.query("continue");
  const auto dot = given.find('.');
  const auto revision = given.empty() ? storage::site_revision(call.core().sql()) : parse_integer(given.substr(0, dot));
  std::string cursor = given.substr(dot + 1);
  const bool is_cursor = kind_ == Kind::Workload ? parse_integer(cursor).has_value() : contains(cursor, '_');
  if (!revision || (!given.empty() && !is_cursor))
    throw Error(Error::Code::Invalid, cat("continue: no list gave ", given));

  ListWriter items;
  const std::int64_t limit = call.number("limit").value_or(0);
  const bool more =
      page(call.core(), cursor, limit > 0 ? limit : unlimited, [&](const Json& item) { items.add(item); });
  Json head =
      at_revision({{"apiVersion", manifests::api_version_of(kind_)}, {"kind", cat(name_of(kind_), "List")}}, *revision);
  if (more) head["metadata"]["continue"] = cat(*revision, ".", cursor);
  return {text_response(items.finish(head), "application/json")};
}

/// Only the present state is stored, so an object that changed several times in a row is sent once.
Feed::Part Collection::changes_after(SiteStore& core, std::int64_t& revision) const {
  if (revision < storage::oldest_revision(core.sql())) {
    return {watch_event("ERROR", status_document(410, "the events after this revision are gone; list again")), true};
  }
  const auto revisions = storage::revisions_after(core.sql(), revision, objects_in_a_part);
  ByName<Happening> by_uid;
  for (const storage::Revision& each : revisions) {
    revision = each.seq;
    if (each.kind != name_of(kind_) || !takes(core, each.name)) continue;
    Happening& happening = by_uid[each.uid];
    happening.created = happening.created || each.action == "Created";
    happening.updated = happening.updated || each.action == "Updated";
    if (happening.last.action != "Deleted") happening.last = each;
  }

  ObjectWriter writer(core, manifests::Form::Kueue);
  std::map<std::int64_t, std::string> lines;
  for (const auto& [uid, happening] : by_uid) {
    const auto& [seq, action, kind, name, same_uid, id] = happening.last;
    Json object{{"apiVersion", manifests::api_version_of(kind_)},
                {"kind", kind},
                {"metadata", {{"name", name.name}, {"uid", uid}}}};
    if (!name.space.empty()) object["metadata"]["namespace"] = name.space;
    bool selected = true;
    if (kind_ == Kind::Workload) {
      const Workload workload = storage::load_workload(core.sql(), core.definitions(), id);
      if (!core.caller().may_inspect(workload.name, workload.submitted_by)) continue;
      object = writer.write(workload);
      selected = takes(object);
    } else if (const auto stored = storage::find_object(core.sql(), {kind_, name}); stored && stored->uid == uid) {
      object = writer.write(*stored);
      selected = takes(object);
    }
    object = at_revision(std::move(object), seq);
    if (selected && (happening.created || action != "Deleted"))
      lines[seq] = watch_event(happening.created ? "ADDED" : "MODIFIED", object);
    // Its former labels are not known, so any edit may have taken it out of the selection.
    if (selected ? action == "Deleted" : happening.updated && !happening.created)
      lines[seq] += watch_event("DELETED", object);
  }
  Feed::Part part{.has_more = std::ssize(revisions) == objects_in_a_part};
  for (const auto& [seq, line] : lines) part.text += line;
  return part;
}

Reply Collection::watch(const Call& call) const {
  storage::Sql& sql = call.core().sql();
  const std::int64_t latest = storage::site_revision(sql);
  const std::int64_t from = call.number("resourceVersion").value_or(0);
  if (from != 0 && (from > latest || from < storage::oldest_revision(sql))) {
    return {refusal(410, cat("a watch cannot resume from revision ", from, "; this site has ",
                             storage::oldest_revision(sql), " to ", latest, ", so list again"))};
  }
  auto feed = std::make_shared<Feed>();
  feed->next = [collection = *this, listing = from == 0, cursor = std::string(),
                revision = from == 0 ? latest : from](LocalDatabase& database) mutable {
    if (!listing) return collection.changes_after(database.core(), revision);
    Feed::Part part{.has_more = true};
    listing = collection.page(database.core(), cursor, objects_in_a_part,
                              [&](const Json& item) { part.text += watch_event("ADDED", item); });
    return part;
  };
  if (const auto seconds = call.number("timeoutSeconds")) {
    feed->ends_at = std::chrono::steady_clock::now() + Seconds(std::min<std::int64_t>(*seconds, 86400));
  }
  return {text_response("", "application/json"), std::move(feed)};
}

}  // namespace berth::api
