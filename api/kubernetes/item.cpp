#include "api/kubernetes/item.h"

#include "base/text.h"

namespace berth::api::kubernetes {

void ItemWriter::add(const Item& item) {
  if (!items_.empty()) items_ += ',';
  if (form_ == Form::Objects) return append(items_, json_text(item.object));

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
  const bool is_first = columns_.empty();
  for (const auto& [heading, text, is_wide] : cells) {
    row["cells"].push_back(text.empty() ? "<none>" : text);
    if (is_first)
      columns_.push_back({{"name", heading},
                          {"type", "string"},
                          {"format", heading == "Name" ? "name" : ""},
                          {"priority", is_wide ? 1 : 0}});
  }
  items_ += json_text(row);
}

std::string ItemWriter::finish(Json head) const {
  if (form_ != Form::Objects)
    head.update({{"apiVersion", "meta.k8s.io/v1"}, {"kind", "Table"}, {"columnDefinitions", columns_}});
  std::string text = head.dump();
  text.back() = ',';
  return cat(text, form_ == Form::Objects ? "\"items\":[" : "\"rows\":[", items_, "]}");
}

std::string ItemWriter::alone(const Item& item, Form form) {
  if (form == Form::Objects) return json_text(item.object);
  ItemWriter writer(form);
  writer.add(item);
  return writer.finish({{"metadata", {{"resourceVersion", text_at(item.object, "/metadata/resourceVersion")}}}});
}

}  // namespace berth::api::kubernetes
