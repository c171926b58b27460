#pragma once

// The fields that a manifest can have, and what berth does with each. The readers check keys against these tables, and
// `kubectl explain` shows them, so that the two cannot disagree.

#include <cstdint>
#include <string_view>

#include "base/enum_names.h"

namespace berth::manifests::schema {

struct Member;

/// A view of a Table.
struct Type {
  std::string_view name;
  const Member* first = nullptr;
  const Member* past_last = nullptr;

  [[nodiscard]] const Member* begin() const { return first; }
  [[nodiscard]] const Member* end() const { return past_last; }
};

struct Shape {
  enum class Base : std::uint8_t { Text, Number, Flag, Amount, TextMap, AmountMap, Object };

  Base base = Base::Object;
  bool is_list = false;
  Type type;  ///< Of an object. It has no name if berth does not look into it.
};

inline constexpr Shape text{Shape::Base::Text};
inline constexpr Shape number{Shape::Base::Number};
inline constexpr Shape flag{Shape::Base::Flag};
inline constexpr Shape amount{Shape::Base::Amount};
inline constexpr Shape text_map{Shape::Base::TextMap};
inline constexpr Shape amount_map{Shape::Base::AmountMap};
inline constexpr Shape object;
inline constexpr Shape texts{Shape::Base::Text, true};
inline constexpr Shape numbers{Shape::Base::Number, true};
inline constexpr Shape objects{Shape::Base::Object, true};
constexpr Shape one(const Type& type) { return {.type = type}; }
constexpr Shape many(const Type& type) { return {.is_list = true, .type = type}; }

enum class Handling : std::uint8_t {
  Acted,
  Warned,    ///< It could change where, when or how a job runs, and berth does not act on it.
  Harmless,  ///< It could not.
};
constexpr auto names_of(Handling) { return named("Acted", "Warned", "Harmless"); }

struct Member {
  std::string_view name;
  Shape shape;
  std::string_view note;  ///< What it does. For one that is warned of, what happens instead; that may be empty.
  Handling handling = Handling::Acted;
};

constexpr Member warned(std::string_view name, Shape shape, std::string_view instead = "") {
  return {name, shape, instead, Handling::Warned};
}
constexpr Member harmless(std::string_view name, Shape shape) { return {name, shape, "", Handling::Harmless}; }

template <std::size_t Count>
struct Table {
  std::string_view name;
  std::array<Member, Count> members;

  constexpr operator Type() const { return {name, members.data(), members.data() + Count}; }
};

template <std::size_t Count>
constexpr Table<Count> table(std::string_view name, const Member (&members)[Count]) {
  return {name, std::to_array(members)};
}

inline constexpr auto object_meta =
    table("ObjectMeta",
          {{"name", text, "Unique among the objects of its kind and namespace."},
           {"generateName", text, "Without a name, berth adds five letters to this."},
           {"namespace", text, "For the kinds that have one."},
           {"labels", text_map, "Selectors choose objects by these."},
           {"annotations", text_map, "Further settings, and notes."},
           {"uid", text, "berth sets it, and never uses it twice."},
           {"creationTimestamp", text, "berth sets it."},
           {"deletionTimestamp", text, "berth sets it while a deleted workload stops."},
           {"generation", number, "berth counts the changes of the spec."},
           {"resourceVersion", text, "A change that gives an outdated one is refused."},
           {"ownerReferences", objects, "In a dump of a cluster, they tell which objects are parts of one job."},
           harmless("managedFields", objects),
           harmless("finalizers", texts),
           harmless("selfLink", text),
           harmless("deletionGracePeriodSeconds", number)});

}  // namespace berth::manifests::schema
