// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "google/protobuf/message.h"
#include "keelson/base/value.h"
#include "keelson/runtime/object.h"

namespace keelson {

// Whether two objects mean the same, as Kubernetes judges it: a field that has no unset state
// equals its zero, quantities compare by amount ("1Ki" equals "1024"), and embedded JSON by value.
// Different types or kinds are never equal.
bool Equal(const google::protobuf::Message& a, const google::protobuf::Message& b);
bool Equal(const Object& a, const Object& b);

struct Difference {
  // Such as "spec.containers[0].image" or `metadata.labels["example.com/tier"]`. Empty for the
  // whole value.
  std::string path;
  // Nothing where the field is absent.
  std::optional<Value> before;
  std::optional<Value> after;

  bool operator==(const Difference& other) const = default;
};

// The deepest fields at which the JSON forms differ, in the order of their keys. Lists are compared
// by position.
std::vector<Difference> Diff(const Value& before, const Value& after);
std::vector<Difference> Diff(const google::protobuf::Message& before,
                             const google::protobuf::Message& after);
std::vector<Difference> Diff(const Object& before, const Object& after);

// A line for each, such as `spec.replicas: 1 -> 3` or `spec.paused: (absent) -> true`.
std::string ToString(const std::vector<Difference>& differences);

}  // namespace keelson
