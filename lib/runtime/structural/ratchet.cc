// SPDX-License-Identifier: Apache-2.0
#include "runtime/structural/ratchet.h"

#include <algorithm>

#include "keelson/base/json.h"

namespace keelson::structural {

ItemsByKey::ItemsByKey(const CustomSchema& schema, const Value* list) : schema_(schema) {
  if (list == nullptr) return;
  for (const Value& item : list->as_array())
    items_.emplace(ToJson(ListItemKey(schema, item)), &item);
}

const Value* ItemsByKey::Find(const Value& item) const {
  if (items_.empty()) return nullptr;
  const Value key = ListItemKey(schema_, item);
  if (key.as_map().size() < schema_.list_map_keys.size()) return nullptr;
  const auto found = items_.find(ToJson(key));
  return found != items_.end() ? found->second : nullptr;
}

bool IsUnchanged(const CustomSchema& schema, const Value& value, const Value& old) {
  if (value.is_map() && old.is_map()) {
    return std::ranges::equal(value.as_map(), old.as_map(), [&](const auto& now, const auto& then) {
      const CustomSchema* member = schema.Member(now.first);
      return now.first == then.first && member != nullptr &&
             IsUnchanged(*member, now.second, then.second);
    });
  }
  if (schema.list_type != Schema::ListType::kMap || schema.items == nullptr || !value.is_array() ||
      !old.is_array()) {
    return value == old;
  }
  if (value.as_array().size() != old.as_array().size()) return false;
  const ItemsByKey old_items(schema, &old);
  return std::ranges::all_of(value.as_array(), [&](const Value& item) {
    const Value* before = old_items.Find(item);
    return before != nullptr && IsUnchanged(*schema.items, item, *before);
  });
}

}  // namespace keelson::structural
