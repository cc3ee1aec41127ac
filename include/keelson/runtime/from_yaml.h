// SPDX-License-Identifier: Apache-2.0
//
// Objects without chains of setters:
//
//   FromYaml<Service>("{metadata: {name: $name-db}, spec: {selector: $labels}}",
//                     {{"name", name}, {"labels", labels}});
#pragma once

#include <concepts>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "keelson/base/status_macros.h"
#include "keelson/runtime/encoding.h"

namespace keelson {

// A value for a placeholder: a string, a number, a boolean, a Value, a message (with the fields
// that are set in it), or a list or a map of those.
struct YamlArgument {
  template <typename T>
  YamlArgument(std::string_view placeholder, const T& from) : name(placeholder), value(Of(from)) {}

  std::string name;
  Value value;

 private:
  template <typename T>
  static Value Of(const T& from) {
    if constexpr (MessageType<T>) {
      return ValueAsSet(static_cast<const google::protobuf::Message&>(from));
    } else if constexpr (std::convertible_to<const T&, Value>) {
      return from;
    } else if constexpr (requires { typename T::mapped_type; }) {
      Value::Map members;
      for (const auto& member : from) members[member.first] = Of(member.second);
      return members;
    } else {
      Value::Array items;
      for (const auto& item : from) items.push_back(Of(item));
      return items;
    }
  }
};

using YamlArguments = std::initializer_list<YamlArgument>;

namespace internal {
absl::Status ReadYaml(std::string_view yaml, YamlArguments arguments,
                      google::protobuf::Message& message);
absl::Status ReadYaml(std::string_view yaml, YamlArguments arguments, Unstructured& object);
}  // namespace internal

// Reads one YAML document as T, which may be any message, such as a Container. Only an Unstructured
// needs its `kind` and `apiVersion`. Nothing is defaulted. Thread-safe.
//
// The arguments go in after the text has been read, so whatever they hold stays a value:
//
//   replicas: $count      the argument itself; for a string field, a number or boolean as text
//   name: $name-backup    in a longer string or a key, as text; "${size}Gi" if a letter follows
//   $$name                the text "$name"
//
// A placeholder starts with a lower-case letter, so "$HOME" and "$(POD)" are plain text. Without
// arguments, so is everything.
//
// BadRequest, naming the field, the line or the placeholder: malformed or mistyped; an unknown or
// repeated field; another kind; a placeholder with no argument, or the reverse.
template <ApiType T>
absl::StatusOr<T> FromYaml(std::string_view yaml, YamlArguments arguments = {}) {
  T object;
  KEELSON_RETURN_IF_ERROR(internal::ReadYaml(yaml, arguments, object));
  return object;
}

// An object that has only its name, and its namespace if one is given.
template <MessageType T>
T New(std::string name, std::string namespace_name = {}) {
  T object;
  object.mutable_metadata()->set_name(std::move(name));
  if (!namespace_name.empty()) object.mutable_metadata()->set_namespace_(std::move(namespace_name));
  return object;
}

}  // namespace keelson
