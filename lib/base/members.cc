// SPDX-License-Identifier: Apache-2.0
#include "base/members.h"

#include <algorithm>
#include <utility>

#include "base/strings.h"

namespace keelson {
namespace {

// Sorts pointers, so that each member moves once.
void SortManyMembers(std::vector<Value::Map::Member>& members) {
  std::vector<Value::Map::Member*> order;
  order.reserve(members.size());
  for (Value::Map::Member& member : members) order.push_back(&member);
  std::ranges::sort(order, [](const auto* a, const auto* b) {
    const int difference = a->first.compare(b->first);
    return difference != 0 ? difference < 0 : a < b;
  });
  std::vector<Value::Map::Member> sorted;
  sorted.reserve(members.size());
  for (Value::Map::Member* member : order) sorted.push_back(std::move(*member));
  members = std::move(sorted);
}

}  // namespace

void SortMembers(std::vector<Value::Map::Member>& members) {
  constexpr std::size_t kFew = 16;
  const auto by_key = [](const auto& a, const auto& b) { return a.first < b.first; };
  auto next = std::is_sorted_until(members.begin(), members.end(), by_key);
  if (next != members.end() && members.size() > kFew) {
    SortManyMembers(members);
    return;
  }
  // Most maps are small, and an insertion sort allocates nothing.
  for (; next != members.end(); ++next) {
    const auto place = std::upper_bound(members.begin(), next, *next, by_key);
    if (place == next) continue;
    Value::Map::Member member = std::move(*next);
    std::move_backward(place, next, next + 1);
    *place = std::move(member);
  }
}

void AppendPathKey(std::string& path, std::string_view key) {
  Append(path, path.empty() ? "" : ".", Abbreviate(key));
}

void AppendPathIndex(std::string& path, std::size_t index) { Append(path, "[", index, "]"); }

void ReportDuplicates(std::vector<Value::Map::Member>& members, const ParseOptions& options,
                      const std::function<std::string()>& path) {
  constexpr std::size_t kMaxReported = 100;
  if (options.duplicates == nullptr) return;
  SortMembers(members);
  for (std::size_t i = 1; i < members.size() && options.duplicates->size() < kMaxReported; ++i) {
    const std::string& key = members[i].first;
    if (key != members[i - 1].first || (i > 1 && key == members[i - 2].first)) continue;
    AppendPathKey(options.duplicates->emplace_back(path()), key);
  }
}

}  // namespace keelson
