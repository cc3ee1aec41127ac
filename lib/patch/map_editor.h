// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "keelson/base/value.h"

namespace keelson::patch {

// Adds and removes many members of a map in one pass, where doing so one by one is quadratic.
// Nothing changes, and pointers to members stay good, until Commit.
class MapEditor {
 public:
  explicit MapEditor(Value::Map& map) : map_(map) {}

  // The map must lack `key`.
  void Add(std::string_view key, Value value);
  // `key` must outlive the editor, and follow every key removed so far.
  void Remove(std::string_view key);
  // Returns how many members it went over.
  std::size_t Commit();

 private:
  Value::Map& map_;
  std::vector<Value::Map::Member> added_;
  std::vector<std::string_view> removed_;
};

}  // namespace keelson::patch
