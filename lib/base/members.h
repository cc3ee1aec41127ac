// SPDX-License-Identifier: Apache-2.0
//
// What the readers share to turn the members they have collected into a map.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "keelson/base/json.h"
#include "keelson/base/value.h"

namespace keelson {

// Sorts by key, and keeps the order of members with one key.
void SortMembers(std::vector<Value::Map::Member>& members);

// Extends a path such as "spec.containers[0]" by one step.
void AppendPathKey(std::string& path, std::string_view key);
void AppendPathIndex(std::string& path, std::size_t index);

// Sorts `members` and reports the keys that repeat. `path` gives the map's own path.
void ReportDuplicates(std::vector<Value::Map::Member>& members, const ParseOptions& options,
                      const std::function<std::string()>& path);

}  // namespace keelson
