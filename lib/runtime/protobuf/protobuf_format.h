// SPDX-License-Identifier: Apache-2.0
//
// Protobuf as Kubernetes writes and reads it, without the envelope.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "runtime/types/plan.h"

namespace keelson::runtime {

// The bytes that Go would write.
std::string ToProtobuf(const Message& message);

// Given what Serialize wrote: bytes that are equal exactly when the messages mean the same.
std::string ComparableBytes(const MessagePlan& plan, std::string_view serialized);

// A zero that JSON leaves out is left unset, as it is when JSON is read.
//
// BadRequest: malformed or mistyped; the message names the field.
absl::Status FromProtobuf(std::string_view bytes, Message& message);

absl::Status NoProtobufFormError(const GroupVersionKind& gvk);

}  // namespace keelson::runtime
