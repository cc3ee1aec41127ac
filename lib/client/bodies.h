// SPDX-License-Identifier: Apache-2.0
//
// The bodies of requests and replies. A reply is protobuf or JSON, which its bytes tell. One that
// cannot be read is an Internal error: the fault is the server's, not the request's.
#pragma once

#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "keelson/client/object_api.h"

namespace keelson::client_internal {

absl::Status UnreadableReply(const absl::Status& cause);

// Nothing unless `body` is a Status.
std::optional<meta::v1::Status> ReadStatus(std::string_view body, const ClientDialect& dialect);
absl::StatusOr<Value> ReadValue(std::string_view body);
absl::StatusOr<Object> ReadObject(std::string_view body, const Kind& kind,
                                  const ClientDialect& dialect);
absl::StatusOr<ObjectList<Object>> ReadList(std::string_view body, const Kind& kind,
                                            const ClientDialect& dialect);

// The fields of `object` that are set, without the metadata that only a server writes.
Value AppliedFields(const Object& object, const GroupVersionKind& gvk);

}  // namespace keelson::client_internal
