// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "base/guarded.h"
#include "keelson/http/message.h"
#include "keelson/meta/errors.h"

namespace keelson::apiserver {

// An error about a URL rather than an object, to which Kubernetes gives empty details.
absl::Status RoutingError(Reason reason, std::string_view message);
absl::Status NoSuchResourceError();
absl::Status NoSuchMethodError();

// The Status for an error, always with a code that means failure.
meta::v1::Status FailureStatus(const absl::Status& error);

http::Response TextResponse(int status, std::string text);
// The answer for a path outside every API group, which is not a Status.
http::Response PageNotFound();

// For Guarded: keeps what was thrown for the log, since it is not for the caller, and makes an
// InternalError.
struct KeepThrown {
  std::string& thrown;

  absl::Status operator()(std::string description) const {
    thrown = std::move(description);
    return InternalError("an exception was thrown; the server's log has the details");
  }
};

}  // namespace keelson::apiserver
