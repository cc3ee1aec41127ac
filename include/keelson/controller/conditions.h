// SPDX-License-Identifier: Apache-2.0
//
// A status's list of conditions, in memory. C is meta::v1::Condition, or a built-in kind's own type
// such as core::v1::PodCondition.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/time/time.h"
#include "google/protobuf/repeated_field.h"
#include "keelson/meta/time.h"

namespace keelson {

// What a controller has found.
struct Observation {
  std::string type;            // "Ready".
  std::optional<bool> status;  // Nothing is "Unknown".
  std::string reason;          // One word in CamelCase, for programs.
  std::string message;         // For people.
  // Of the object that was looked at. Dropped where C has no place for it.
  std::int64_t generation = 0;
};

// Null when absent.
template <typename C>
const C* FindCondition(const google::protobuf::RepeatedPtrField<C>& conditions,
                       std::string_view type) {
  for (const C& condition : conditions) {
    if (condition.type() == type) return &condition;
  }
  return nullptr;
}

template <typename C>
bool IsConditionTrue(const google::protobuf::RepeatedPtrField<C>& conditions,
                     std::string_view type) {
  const C* condition = FindCondition(conditions, type);
  return condition != nullptr && condition->status() == "True";
}

// Adds or updates the condition of that type. Its `lastTransitionTime` becomes `now` only if its
// status changes. Returns whether anything changed, and so needs writing.
template <typename C>
bool SetCondition(google::protobuf::RepeatedPtrField<C>& conditions, const Observation& seen,
                  absl::Time now) {
  const C* found = FindCondition(conditions, seen.type);
  C& condition = found != nullptr ? const_cast<C&>(*found) : *conditions.Add();
  const char* const status = !seen.status ? "Unknown" : *seen.status ? "True" : "False";
  const bool transition = condition.status() != status || IsUnset(condition.last_transition_time());
  bool changed =
      transition || condition.reason() != seen.reason || condition.message() != seen.message;
  if (transition) *condition.mutable_last_transition_time() = MakeTime(now);
  condition.set_type(seen.type);
  condition.set_status(status);
  condition.set_reason(seen.reason);
  condition.set_message(seen.message);
  if constexpr (requires { condition.observed_generation(); }) {
    changed = changed || condition.observed_generation() != seen.generation;
    condition.set_observed_generation(seen.generation);
  }
  return changed;
}

// Returns whether it was there.
template <typename C>
bool RemoveCondition(google::protobuf::RepeatedPtrField<C>& conditions, std::string_view type) {
  const auto found = std::find_if(conditions.begin(), conditions.end(),
                                  [type](const C& condition) { return condition.type() == type; });
  if (found == conditions.end()) return false;
  conditions.erase(found);
  return true;
}

}  // namespace keelson
