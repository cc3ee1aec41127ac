// SPDX-License-Identifier: Apache-2.0
//
// The bodies of requests and replies. A reply is protobuf or JSON, which its bytes tell. One that
// cannot be read is an Internal error: the fault is the server's, not the request's.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "keelson/client/object_api.h"

namespace keelson::client_internal {

// Stays ResourceExhausted if `cause` is.
absl::Status UnreadableReply(const absl::Status& cause);

// ResourceExhausted, with a reason that keeps it from passing for a server's 429.
absl::Status OversizedReply(std::string_view why);

// Below, `max_bytes` is ClientOptions::max_response_bytes. A body with more values or items than
// runtime::BodyLimits allows for that is an OversizedReply.

// Nothing unless `body` is a Status.
std::optional<meta::v1::Status> ReadStatus(std::string_view body, const ClientDialect& dialect);
absl::StatusOr<Value> ReadValue(std::string_view body, std::size_t max_bytes);
absl::StatusOr<Object> ReadObject(std::string_view body, const Kind& kind,
                                  const ClientDialect& dialect, std::size_t max_bytes);
absl::StatusOr<ObjectList<Object>> ReadList(std::string_view body, const Kind& kind,
                                            const ClientDialect& dialect, std::size_t max_bytes);

// The fields of `object` that are set, even to zero, without the metadata that only a server
// writes.
Value AppliedFields(const Object& object, const GroupVersionKind& gvk);
// Those as JSON that also reads as YAML, which is what a server takes an apply for.
std::string ApplyBody(const Value& fields);

}  // namespace keelson::client_internal
