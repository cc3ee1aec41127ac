// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "absl/status/statusor.h"
#include "apiserver/exchange.h"
#include "apiserver/verbs/options.h"
#include "keelson/runtime/body_limits.h"
#include "keelson/runtime/encoding.h"
#include "keelson/runtime/object.h"

namespace keelson::apiserver {

// How many unknown or duplicate fields an answer names.
inline constexpr std::size_t kMaxFieldComplaints = 100;

inline BodyLimits BodyLimitsOf(const Exchange& exchange) {
  return BodyLimits(exchange.options.limits.max_body_bytes);
}

// The format of the object in the request's body. The errors are BodyFormat's, and
// RequestEntityTooLarge: it has too many values to be parsed.
absl::StatusOr<Format> CheckedBodyFormat(const Exchange& exchange, bool protobuf);

// Warns of each field in `report`. BadRequest: there are some, and validation is strict.
absl::Status ComplainOfFields(const Exchange& exchange, FieldValidation validation,
                              const DecodeReport& report);

// `decoded` after the route's `prune` hook, if it has one.
absl::StatusOr<Object> Pruned(const rest::Route& route, absl::StatusOr<Object> decoded,
                              DecodeReport* report);

// The request's body as the wire kind of `reader`, which is its BodyEndpoint. Not yet defaulted.
//
// BadRequest: it is malformed, claims another kind, or fails strict validation.
// RequestEntityTooLarge: it has too many items.
absl::StatusOr<Object> DecodeBody(const Exchange& exchange, const Endpoint& reader, Format format,
                                  FieldValidation validation);

// Turns an object of `reader`'s wire kind into what the service takes: defaulted, of the service's
// kind, and in the URL's namespace. `current` is the object that it updates, or null.
//
// BadRequest: its name or namespace contradicts the URL's.
absl::StatusOr<Object> FromWire(const Exchange& exchange, const Endpoint& reader, Object object,
                                const Object* current);

}  // namespace keelson::apiserver
