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

// Below, a body with more values or items than BodyLimits allows for
// ClientOptions::max_response_bytes is an OversizedReply.

// Nothing unless `body` is a Status.
std::optional<meta::v1::Status> ReadStatus(const ClientOptions& options,
                                           const GroupVersion& version, std::string_view body);
std::optional<meta::v1::Status> ReadStatus(const ObjectApi& api, std::string_view body);
absl::StatusOr<Value> ReadValue(const ClientOptions& options, std::string_view body);
absl::StatusOr<Object> ReadObject(const ObjectApi& api, std::string_view body);
absl::StatusOr<ObjectList<Object>> ReadList(const ObjectApi& api, std::string_view body);

// The fields of `object` that are set, even to zero, without the metadata that only a server
// writes.
Value AppliedFields(const Object& object, const GroupVersionKind& gvk);
// Those as JSON that also reads as YAML, which is what a server takes an apply for.
std::string ApplyBody(const Value& fields);

}  // namespace keelson::client_internal
