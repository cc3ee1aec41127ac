// SPDX-License-Identifier: Apache-2.0
//
// Answers, in the representation that was negotiated.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "apiserver/discovery/document.h"
#include "apiserver/exchange.h"
#include "keelson/http/message.h"

namespace keelson::apiserver {

// About how much of a long list or a busy watch is held in memory for one client.
inline constexpr std::size_t kPieceSize = 128 << 10;

// An object of the service's as the caller asked to see it, for any shape but a table.
SharedObject Present(const Endpoint& endpoint, Shape shape, SharedObject object);

absl::StatusOr<http::Response> ObjectReply(const Exchange& exchange, int status,
                                           SharedObject object);
// Streamed, when it is long.
absl::StatusOr<http::Response> ListReply(const Exchange& exchange, rest::ListResult list);

// For a representation in JSON or YAML.
absl::StatusOr<http::Response> JsonReply(const Representation& representation,
                                         std::string_view json);
// Likewise, with an ETag; 304 if the caller has this document already.
// For protobuf, the document must be in that form already.
absl::StatusOr<http::Response> CacheableReply(const http::Request& request,
                                              const Representation& representation,
                                              const Document& document);

// The one way in which a failure leaves the server.
http::Response FailureReply(const http::Request& request, const RouteTable& table,
                            const Query& query, meta::v1::Status status);

// Long and many warnings are cut short, as clients limit the size of headers.
void AddWarnings(const std::vector<std::string>& warnings, http::Headers& headers);

}  // namespace keelson::apiserver
