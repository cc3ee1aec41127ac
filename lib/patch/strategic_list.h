// SPDX-License-Identifier: Apache-2.0
//
// The lists of a strategic merge patch: what identifies an item, and the order of a merged list.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "keelson/base/value.h"
#include "patch/budget.h"

namespace keelson::patch {

// A fault in a patch that Kubernetes gives no reason, and so code 500.
absl::Status UnmergeableError(std::string_view why);

// Numbers the distinct items of the lists that take part in one merge.
class ItemIds {
 public:
  // With no `merge_key`, an item is its own identity.
  ItemIds(std::string_view merge_key, Budget& budget) : merge_key_(merge_key), budget_(budget) {}

  // Fails if the item lacks the merge key.
  absl::StatusOr<std::size_t> Of(const Value& item);
  // For an item of the document, which may lack it.
  absl::StatusOr<std::size_t> OfStored(const Value& item);

 private:
  std::string_view merge_key_;
  Budget& budget_;
  absl::flat_hash_map<std::string, std::size_t> ids_;
};

// Where each id first appears in a list.
class Ranking {
 public:
  Ranking() = default;
  explicit Ranking(std::span<const std::size_t> ids);

  // Appends to the list.
  void Add(std::size_t id);
  std::optional<std::size_t> Find(std::size_t id) const;

 private:
  std::vector<std::optional<std::size_t>> ranks_;
  std::size_t size_ = 0;
};

// A list in the middle of a merge.
struct IdentifiedItems {
  Value::Array values;
  std::vector<std::size_t> ids;
};

// The items that `wanted` ranks come in that order. Each of the others goes before the first of
// those that it preceded in `stored`.
Value::Array Arrange(IdentifiedItems items, const Ranking& wanted, const Ranking& stored);

}  // namespace keelson::patch
