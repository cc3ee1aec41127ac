// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "google/protobuf/descriptor.h"
#include "keelson/base/value.h"

namespace keelson {

// The shape of a JSON value and the rules for merging it: what patches, field ownership and
// OpenAPI need to know of a kind, whether it comes from a .proto file or from a CRD.
//
// Schemas point at each other, in cycles too; whoever builds a graph keeps all its nodes alive.
struct Schema {
  enum class Type { kAny, kObject, kArray, kString, kInteger, kNumber, kBoolean };
  enum class ListType { kAtomic, kSet, kMap };

  struct Property {
    const Schema* schema = nullptr;
    bool required = false;
    std::optional<Value> default_value;
    std::vector<std::string> one_of;
    // Overrides `schema->atomic` for this one field.
    std::optional<bool> atomic;
    // Strategic merge patch.
    std::string patch_strategy;
    std::string patch_merge_key;
  };

  Type type = Type::kAny;
  // OpenAPI's: "int32", "byte", "date-time", "int-or-string", and also "quantity". The last two
  // take a string or a number, so their type is kAny.
  std::string format;
  // Of a message: its full protobuf name, such as "keelson.core.v1.Pod". Empty for anything else,
  // and for protobuf's well-known types.
  std::string name;

  // kObject. Inline fields appear in the parent, and a kind has `apiVersion` and `kind`.
  std::map<std::string, Property, std::less<>> properties;
  // The schema of every other key, for a map. Null when no other key is allowed.
  const Schema* additional = nullptr;
  // Owned and replaced as a whole.
  bool atomic = false;

  // kArray.
  const Schema* items = nullptr;
  ListType list_type = ListType::kAtomic;
  std::vector<std::string> list_map_keys;
};

// The schema of a generated message. Built on first use and kept for the life of the process, as
// its descriptor is. Thread-safe.
const Schema& SchemaOf(const google::protobuf::Descriptor& descriptor);

// The `openAPIV3Schema` that a CRD needs for a kind's message, with its declared defaults, checks,
// rules and descriptions. The message must pass CheckType. Thread-safe.
Value StructuralSchemaOf(const google::protobuf::Descriptor& kind);

}  // namespace keelson
