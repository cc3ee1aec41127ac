// SPDX-License-Identifier: Apache-2.0
#include <utility>
#include <vector>

#include "keelson/patch/patch.h"
#include "patch/map_editor.h"

namespace keelson {

Value MergePatch(Value document, const Value& patch) {
  if (!patch.is_map()) return patch;
  patch::MapEditor editor(document.mutable_map());
  for (const auto& [key, change] : patch.as_map()) {
    Value* member = document.Find(key);
    if (change.is_null()) {
      if (member != nullptr) editor.Remove(key);
    } else if (member != nullptr) {
      *member = MergePatch(std::move(*member), change);
    } else {
      editor.Add(key, MergePatch(Value(), change));
    }
  }
  editor.Commit();
  return document;
}

Value MakeMergePatch(const Value& from, const Value& to) {
  if (!from.is_map() || !to.is_map()) return to;
  std::vector<Value::Map::Member> changes;
  for (const auto& [key, before] : from.as_map()) {
    if (to.Find(key) == nullptr) changes.emplace_back(key, nullptr);
  }
  for (const auto& [key, after] : to.as_map()) {
    const Value& before = from[key];
    if (before.is_map() && after.is_map()) {
      Value change = MakeMergePatch(before, after);
      if (!change.as_map().empty()) changes.emplace_back(key, std::move(change));
    } else if (before != after) {
      changes.emplace_back(key, after);
    }
  }
  return Value::Map(std::move(changes));
}

}  // namespace keelson
