// SPDX-License-Identifier: Apache-2.0
//
// For whoever writes a Storage: ranges of keys, and the errors that its contract asks for.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "keelson/storage/storage.h"

namespace keelson {

// The first string after all that have `prefix`; empty when there is none.
std::string PrefixEnd(std::string prefix);

// The part of an ordered map whose keys have `prefix` and are not before `start`.
template <typename Map>
auto KeyRange(const Map& map, const std::string& prefix, const std::string& start) {
  const std::string end = PrefixEnd(prefix);
  if (end.empty()) return std::pair(map.lower_bound(std::max(prefix, start)), map.end());
  return std::pair(map.lower_bound(std::clamp(start, prefix, end)), map.lower_bound(end));
}

// NotFound.
absl::Status MissingKeyError(std::string_view key);
// Why a compare-and-swap failed: NotFound, AlreadyExists or Conflict. `actual` is 0 when the key is
// missing.
absl::Status MismatchError(std::string_view key, Revision actual, Revision expected);
// FailedPrecondition: one of the guards of a Put of `key` did not hold.
absl::Status GuardError(std::string_view key);

}  // namespace keelson
