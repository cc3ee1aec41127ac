// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <exception>
#include <string>
#include <string_view>

#include "absl/status/status.h"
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

// Runs `step`, which returns a StatusOr and calls an embedder's code. If that throws, the result is
// an InternalError, and `thrown` says what was thrown: that is for the log, not for the caller.
template <typename Step>
auto Guarded(std::string& thrown, const Step& step) -> decltype(step()) {
  try {
    return step();
  } catch (const std::exception& exception) {
    thrown = std::string("exception: ") + exception.what();
  } catch (...) {
    thrown = "exception of an unknown type";
  }
  return InternalError("an exception was thrown; the server's log has the details");
}

}  // namespace keelson::apiserver
