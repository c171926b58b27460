#pragma once

// JSON and JSON Schema for any struct that has a BOOST_DESCRIBE_STRUCT, so that none needs a codec of its own.

#include <berth/error.h>

#include <boost/describe/class.hpp>
#include <boost/describe/members.hpp>
#include <boost/mp11/algorithm.hpp>
#include <limits>

#include "base/enum_names.h"
#include "base/json.h"
#include "base/lookup.h"
#include "base/text.h"

namespace berth {

namespace shape {
template <class Value>
concept Text = std::is_same_v<Value, std::string>;
template <class Value>
concept Named = std::is_enum_v<Value> && requires(Value value) { names_of(value); };
template <class Value>
concept Plain = Text<Value> || std::is_arithmetic_v<Value> || std::is_enum_v<Value>;
template <class Value>
concept Struct = boost::describe::has_describe_members<Value>::value;
template <class Value>
concept Optional = requires(Value value) { value.has_value(); };
template <class Value>
concept Moment = requires(Value value) { value.time_since_epoch(); };
template <class Value>
concept Map = requires { typename Value::mapped_type; };
template <class Value>
concept Pair = requires { typename Value::second_type; };
}  // namespace shape

/// Boost.Describe takes at most 52 members. A larger struct names the rest for a struct derived from it, which its
/// specialisation of this calls `Rest`.
template <class Struct>
struct MoreMembers {};

/// `visit` gets something with the member's `name` and `pointer`.
template <class Struct>
void for_each_member(const auto& visit) {
  boost::mp11::mp_for_each<boost::describe::describe_members<Struct, boost::describe::mod_public>>(visit);
  if constexpr (requires { typename MoreMembers<Struct>::Rest; })
    for_each_member<typename MoreMembers<Struct>::Rest>(visit);
}

/// An enum becomes its name, an empty optional null, and a moment its clock's ticks.
template <class Value>
Json to_tree(const Value& value) {
  if constexpr (shape::Named<Value>) {
    return name_of(value);
  } else if constexpr (shape::Plain<Value>) {
    return value;
  } else if constexpr (shape::Optional<Value>) {
    return value ? to_tree(*value) : Json();
  } else if constexpr (shape::Moment<Value>) {
    return value.time_since_epoch().count();
  } else if constexpr (shape::Pair<Value>) {
    return Json::array({to_tree(value.first), to_tree(value.second)});
  } else if constexpr (shape::Struct<Value>) {
    Json tree = Json::object();
    for_each_member<Value>([&](auto member) { tree[std::string(member.name)] = to_tree(value.*member.pointer); });
    return tree;
  } else if constexpr (shape::Map<Value>) {
    Json tree = Json::object();
    for (const auto& [key, item] : value) tree[key] = to_tree(item);
    return tree;
  } else {
    Json tree = Json::array();
    for (const auto& item : value) tree.push_back(to_tree(item));
    return tree;
  }
}

/// The inverse. A key that is left out keeps its default. Throws Error for a word that an enum lacks, and
/// Json::exception for a value of another type.
template <class Value>
Value from_tree(const Json& tree) {
  Value value{};
  if constexpr (shape::Named<Value>) {
    const auto found = from_name<Value>(tree.get<std::string>());
    if (!found)
      throw Error(Error::Code::Invalid,
                  formatted("{} is not one of \"{}\"", tree.dump(), join(names_of(value), "\", \"")));
    value = *found;
  } else if constexpr (shape::Plain<Value>) {
    value = tree.get<Value>();
  } else if constexpr (shape::Optional<Value>) {
    if (!tree.is_null()) value = from_tree<typename Value::value_type>(tree);
  } else if constexpr (shape::Moment<Value>) {
    value += typename Value::duration(tree.get<typename Value::rep>());
  } else if constexpr (shape::Pair<Value>) {
    value = {from_tree<typename Value::first_type>(tree.at(0)), from_tree<typename Value::second_type>(tree.at(1))};
  } else if constexpr (shape::Struct<Value>) {
    const auto& given = tree.get_ref<const Json::object_t&>();
    for_each_member<Value>([&](auto member) {
      auto& field = value.*member.pointer;
      if (const Json* item = lookup(given, member.name))
        field = from_tree<std::remove_reference_t<decltype(field)>>(*item);
    });
  } else if constexpr (shape::Map<Value>) {
    for (const auto& [key, item] : tree.get_ref<const Json::object_t&>())
      value[key] = from_tree<typename Value::mapped_type>(item);
  } else {
    for (const Json& item : tree.get_ref<const Json::array_t&>())
      value.push_back(from_tree<typename Value::value_type>(item));
  }
  return value;
}

/// Of a number, a boolean or a text.
template <class Value>
Json plain_schema() {
  Json schema;
  schema["type"] = !std::is_arithmetic_v<Value>  ? "string"
                   : std::is_same_v<Value, bool> ? "boolean"
                   : std::is_integral_v<Value>   ? "integer"
                                                 : "number";
  if constexpr (shape::Named<Value>) schema["enum"] = to_tree(all_values<Value>());
  if constexpr (std::is_same_v<Value, int>) {
    schema["minimum"] = std::numeric_limits<int>::min();
    schema["maximum"] = std::numeric_limits<int>::max();
  }
  return schema;
}

template <class Value>
Json schema_of() {
  Json schema = Json::object();
  if constexpr (shape::Plain<Value>) {
    schema = plain_schema<Value>();
  } else if constexpr (shape::Optional<Value>) {
    schema = schema_of<typename Value::value_type>();
    schema["type"] = Json::array({schema["type"], "null"});
  } else if constexpr (shape::Pair<Value>) {
    schema["type"] = "array";
    schema["prefixItems"] =
        Json::array({schema_of<typename Value::first_type>(), schema_of<typename Value::second_type>()});
  } else if constexpr (shape::Struct<Value>) {
    schema["type"] = "object";
    Json& properties = schema["properties"];
    for_each_member<Value>([&](auto member) {
      properties[std::string(member.name)] =
          schema_of<std::remove_cvref_t<decltype(std::declval<Value>().*member.pointer)>>();
    });
  } else if constexpr (shape::Map<Value>) {
    schema["type"] = "object";
    schema["additionalProperties"] = schema_of<typename Value::mapped_type>();
  } else if constexpr (!std::is_void_v<Value>) {
    schema["type"] = "array";
    schema["items"] = schema_of<typename Value::value_type>();
  }
  return schema;
}

}  // namespace berth
