// SPDX-License-Identifier: Apache-2.0
//
// Which of a server's errors are worth waiting out.
#pragma once

#include "absl/status/status.h"
#include "keelson/meta/errors.h"

namespace keelson::controller {

// The server is away or busy, which says nothing against the request.
inline bool IsOutage(const absl::Status& error) {
  return absl::IsUnavailable(error) || absl::IsDeadlineExceeded(error) || absl::IsUnknown(error) ||
         IsTooManyRequests(error);
}

// What a request meets whose server, or whose own program, is shutting down.
inline bool IsFarewell(const absl::Status& error) {
  return IsOutage(error) || absl::IsCancelled(error);
}

// It will be the same until someone changes the cluster or the program.
inline bool IsRefusal(const absl::Status& error) {
  return absl::IsNotFound(error) || absl::IsPermissionDenied(error) ||
         absl::IsUnauthenticated(error) || absl::IsUnimplemented(error) ||
         absl::IsInvalidArgument(error);
}

}  // namespace keelson::controller
