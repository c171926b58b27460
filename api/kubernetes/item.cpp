#include "api/kubernetes/item.h"

#include "base/text.h"

namespace berth::api::kubernetes {

std::string ItemWriter::text_of(const Item& item) {
  const bool is_first = !std::exchange(has_items_, true);
  const std::string_view comma = is_first ? "" : ",";
  if (form_ == Form::Objects) return cat(comma, json_text(item.object));

  const Json& metadata = item.object["metadata"];
  const bool is_event = item.object["kind"] == "Event";
  std::vector<Item::Cell> cells = item.cells;
  if (!is_event) cells.insert(cells.begin(), {.heading = "Name", .text = metadata["name"]});
  cells.insert(is_event ? cells.begin() : std::ranges::find(cells, true, &Item::Cell::is_wide),
               {.heading = "Age", .text = elapsed(metadata.value("creationTimestamp", ""), "")});
  Json row{{"object",
            form_ == Form::TableWithObjects
                ? item.object
                : Json{{"apiVersion", "meta.k8s.io/v1"}, {"kind", "PartialObjectMetadata"}, {"metadata", metadata}}}};
  for (const auto& [heading, text, is_wide] : cells) {
    row["cells"].push_back(text.empty() ? "<none>" : text);
    if (is_first)
      columns_.push_back({{"name", heading},
                          {"type", "string"},
                          {"format", heading == "Name" ? "name" : ""},
                          {"priority", is_wide ? 1 : 0}});
  }
  return cat(comma, json_text(row));
}

std::string ItemWriter::opening(Json head) const {
  if (form_ != Form::Objects)
    head.update({{"apiVersion", "meta.k8s.io/v1"}, {"kind", "Table"}, {"columnDefinitions", columns_}});
  std::string text = head.dump();
  text.back() = ',';
  return cat(text, form_ == Form::Objects ? "\"items\":[" : "\"rows\":[");
}

std::string ItemWriter::alone(const Item& item, Form form) {
  if (form == Form::Objects) return json_text(item.object);
  ItemWriter writer(form);
  const std::string row = writer.text_of(item);
  const Json head{{"metadata", {{"resourceVersion", text_at(item.object, "/metadata/resourceVersion")}}}};
  return cat(writer.opening(head), row, closing);
}

}  // namespace berth::api::kubernetes
