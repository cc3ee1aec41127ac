// SPDX-License-Identifier: Apache-2.0
#include "patch/strategic_list.h"

#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "keelson/base/json.h"
#include "keelson/base/status_macros.h"

namespace keelson::patch {

absl::Status UnmergeableError(std::string_view why) { return MakeError(Reason::kUnknown, why); }

absl::StatusOr<std::size_t> ItemIds::Of(const Value& item) {
  if (merge_key_.empty() || item.Find(merge_key_) != nullptr) return OfStored(item);
  return UnmergeableError(
      Cat(Abbreviate(ToJson(item)), " does not contain declared merge key: ", merge_key_));
}

absl::StatusOr<std::size_t> ItemIds::OfStored(const Value& item) {
  std::string text = ToJson(merge_key_.empty() ? item : item[merge_key_]);
  KEELSON_RETURN_IF_ERROR(budget_.Spend(2 * Budget::kVisit + text.size()));
  return ids_.try_emplace(std::move(text), ids_.size()).first->second;
}

Ranking::Ranking(std::span<const std::size_t> ids) {
  for (const std::size_t id : ids) Add(id);
}

void Ranking::Add(std::size_t id) {
  if (id >= ranks_.size()) ranks_.resize(id + 1);
  if (!ranks_[id]) ranks_[id] = size_;
  ++size_;
}

std::optional<std::size_t> Ranking::Find(std::size_t id) const {
  return id < ranks_.size() ? ranks_[id] : std::nullopt;
}

Value::Array Arrange(IdentifiedItems items, const Ranking& wanted, const Ranking& stored) {
  // A rank, and a position in `items`.
  std::vector<std::pair<std::size_t, std::size_t>> named;
  std::vector<std::pair<std::size_t, std::size_t>> others;
  for (std::size_t i = 0; i < items.ids.size(); ++i) {
    if (const std::optional<std::size_t> rank = wanted.Find(items.ids[i])) {
      named.emplace_back(*rank, i);
    } else {
      others.emplace_back(stored.Find(items.ids[i]).value_or(i), i);
    }
  }
  std::sort(named.begin(), named.end());
  std::sort(others.begin(), others.end());

  Value::Array arranged;
  arranged.reserve(items.values.size());
  auto other = others.begin();
  for (const auto& [rank, position] : named) {
    const std::size_t stored_rank = stored.Find(items.ids[position]).value_or(0);
    for (; other != others.end() && other->first < stored_rank; ++other) {
      arranged.push_back(std::move(items.values[other->second]));
    }
    arranged.push_back(std::move(items.values[position]));
  }
  for (; other != others.end(); ++other) arranged.push_back(std::move(items.values[other->second]));
  return arranged;
}

}  // namespace keelson::patch
