// SPDX-License-Identifier: Apache-2.0
//
// Protobuf as Kubernetes writes and reads it.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "runtime/types/plan.h"

namespace keelson::runtime {

// The bytes that Go would write, without the envelope.
std::string ToProtobuf(const Message& message);

// Given what Serialize wrote: bytes that are equal exactly when the messages mean the same.
std::string ComparableBytes(const MessagePlan& plan, std::string_view serialized);

// A zero that JSON leaves out is left unset, as it is when JSON is read.
//
// BadRequest: malformed or mistyped; the message names the field.
absl::Status FromProtobuf(std::string_view bytes, Message& message);

// The parts of the envelope that come before and after a message of `size` bytes.
void AppendEnvelopeHead(std::string& out, const GroupVersionKind& gvk, std::size_t size);
void AppendEnvelopeTail(std::string& out);

absl::Status NoProtobufFormError(const GroupVersionKind& gvk);

}  // namespace keelson::runtime
