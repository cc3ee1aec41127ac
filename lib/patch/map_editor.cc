// SPDX-License-Identifier: Apache-2.0
#include "patch/map_editor.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace keelson::patch {

void MapEditor::Add(std::string_view key, Value value) {
  added_.emplace_back(key, std::move(value));
}

void MapEditor::Remove(std::string_view key) { removed_.push_back(key); }

std::size_t MapEditor::Commit() {
  if (added_.empty() && removed_.empty()) return 0;
  std::vector<Value::Map::Member> members = map_.TakeMembers();
  const std::size_t count = members.size() + added_.size();
  std::erase_if(members, [this](const Value::Map::Member& member) {
    return std::binary_search(removed_.begin(), removed_.end(), std::string_view(member.first));
  });
  std::move(added_.begin(), added_.end(), std::back_inserter(members));
  map_ = Value::Map(std::move(members));
  return count;
}

}  // namespace keelson::patch
