// SPDX-License-Identifier: Apache-2.0
//
// Kubernetes errors are absl::Status values that carry a meta::v1::Status as their payload, so the
// HTTP code, reason and details survive the wire. Branch on the predicates, never on the text.
#pragma once

#include <string_view>

#include "absl/status/status.h"
#include "keelson/meta/field_error.h"
#include "keelson/meta/identifiers.h"
#include "keelson/meta/v1/types.pb.h"

namespace keelson {

enum class Reason {
  kUnknown,
  kBadRequest,             // 400
  kUnauthorized,           // 401
  kForbidden,              // 403
  kNotFound,               // 404
  kMethodNotAllowed,       // 405
  kNotAcceptable,          // 406
  kAlreadyExists,          // 409
  kConflict,               // 409
  kGone,                   // 410
  kExpired,                // 410
  kRequestEntityTooLarge,  // 413
  kUnsupportedMediaType,   // 415
  kInvalid,                // 422
  kTooManyRequests,        // 429
  kInternalError,          // 500
  kServerTimeout,          // 500; "TryAgainLater" reads as this too.
  kServiceUnavailable,     // 503
  kTimeout,                // 504
};

// The name on the wire, such as "NotFound"; empty for kUnknown.
std::string_view ReasonName(Reason reason);

// An error with the reason's own HTTP code, and no details.
absl::Status MakeError(Reason reason, std::string_view message);

absl::Status BadRequestError(std::string_view message);
absl::Status NotFoundError(const GroupResource& resource, std::string_view name);
absl::Status AlreadyExistsError(const GroupResource& resource, std::string_view name);
absl::Status ConflictError(const GroupResource& resource, std::string_view name,
                           std::string_view why);
absl::Status ForbiddenError(const GroupResource& resource, std::string_view name,
                            std::string_view why);
// One cause per field error.
absl::Status InvalidError(const GroupKind& kind, std::string_view name, const FieldErrors& errors);
absl::Status MethodNotAllowedError(const GroupResource& resource, std::string_view verb);
absl::Status TooManyRequestsError(std::string_view message, int retry_after_seconds);
absl::Status ServerTimeoutError(const GroupResource& resource, std::string_view verb,
                                int retry_after_seconds);
absl::Status TimeoutError(std::string_view message, int retry_after_seconds);
absl::Status InternalError(std::string_view message);

// The error that carries `status` as it is. OK when `status` reports success.
absl::Status FromApiStatus(const meta::v1::Status& status);

// The Status that `error` carries. A plain absl::Status gets the nearest reason for its code:
// InvalidArgument is BadRequest, Unavailable is ServiceUnavailable, and so on.
meta::v1::Status ToApiStatus(const absl::Status& error);

// The reason that ToApiStatus reports; kUnknown for OK.
Reason ReasonOf(const absl::Status& error);

bool IsBadRequest(const absl::Status& error);
bool IsUnauthorized(const absl::Status& error);
bool IsForbidden(const absl::Status& error);
bool IsConflict(const absl::Status& error);
bool IsExpired(const absl::Status& error);  // Expired or Gone: list again.
bool IsInvalid(const absl::Status& error);
bool IsTooManyRequests(const absl::Status& error);
// Forbidden, because the namespace is being deleted and takes nothing new.
bool IsNamespaceTerminating(const absl::Status& error);
// These two reasons have status codes of their own, and a second function would be ambiguous.
using absl::IsAlreadyExists;
using absl::IsNotFound;

}  // namespace keelson
