// SPDX-License-Identifier: Apache-2.0
//
// What a .proto file says of a message or a field, where there are several ways to say it.
#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "keelson/base/value.h"
#include "runtime/types/plan.h"

namespace keelson::runtime {

// Whether it is from one of keelson's own files, and not from a user's or from protobuf's.
bool IsBuiltIn(const google::protobuf::FileDescriptor& file);

// What KeepComments kept; or nothing.
std::string_view CommentOf(const Descriptor& message);
std::string_view CommentOf(const FieldDescriptor& field);

// Nothing when the message asks for a form that its fields do not fit.
std::optional<Form> FormOf(const Descriptor& message);

inline const FieldRules& RulesOf(const FieldDescriptor& field) {
  return field.options().GetExtension(api::field);
}

// From `default_json`, `fallback` or protobuf's own `default`; null when there is none. A member of
// a oneof gets none from the last, since setting it would unset the others.
//
// InvalidArgument: it is not JSON.
absl::StatusOr<Value> DefaultOf(const FieldDescriptor& field);

// Likewise, from protobuf's own alone.
absl::StatusOr<Value> ProtobufDefaultOf(const FieldDescriptor& field);

// The JSON name of a field of the list's items, which `key` names as JSON or the .proto file does.
// Any other `key` stays as it is.
std::string JsonNameOfKey(const FieldPlan& list, const std::string& key);

}  // namespace keelson::runtime
