// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <string>
#include <utility>

namespace keelson {

// The part of an ordered map whose keys have `prefix` and are not before `start`.
template <typename Map>
auto KeyRange(const Map& map, const std::string& prefix, const std::string& start) {
  std::string end = prefix;
  while (!end.empty() && end.back() == '\xff') end.pop_back();
  if (end.empty()) return std::pair(map.lower_bound(std::max(prefix, start)), map.end());
  ++end.back();
  return std::pair(map.lower_bound(std::clamp(start, prefix, end)), map.lower_bound(end));
}

}  // namespace keelson
