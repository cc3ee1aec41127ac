// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <string>
#include <utility>

namespace keelson {

// The first string after all that have `prefix`; empty when there is none.
inline std::string PrefixEnd(std::string prefix) {
  while (!prefix.empty() && prefix.back() == '\xff') prefix.pop_back();
  if (!prefix.empty()) ++prefix.back();
  return prefix;
}

// The part of an ordered map whose keys have `prefix` and are not before `start`.
template <typename Map>
auto KeyRange(const Map& map, const std::string& prefix, const std::string& start) {
  const std::string end = PrefixEnd(prefix);
  if (end.empty()) return std::pair(map.lower_bound(std::max(prefix, start)), map.end());
  return std::pair(map.lower_bound(std::clamp(start, prefix, end)), map.lower_bound(end));
}

}  // namespace keelson
