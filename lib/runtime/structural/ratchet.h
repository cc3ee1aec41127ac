// SPDX-License-Identifier: Apache-2.0
//
// Which parts of an updated value are as they were, and so may go on breaking the schema.
#pragma once

#include <string>

#include "absl/container/flat_hash_map.h"
#include "keelson/runtime/custom_schema.h"

namespace keelson::structural {

// The items of a map list. It refers to both arguments.
class ItemsByKey {
 public:
  // Empty if `list` is null.
  ItemsByKey(const CustomSchema& schema, const Value* list);

  // The one with the key of `item`, or null. An item that lacks a part of its key matches none.
  const Value* Find(const Value& item) const;

 private:
  const CustomSchema& schema_;
  absl::flat_hash_map<std::string, const Value*> items_;
};

// The order of a map list does not count. As in Kubernetes, a map with a member that the schema
// does not describe has always changed, except within a list of another type.
bool IsUnchanged(const CustomSchema& schema, const Value& value, const Value& old);

}  // namespace keelson::structural
