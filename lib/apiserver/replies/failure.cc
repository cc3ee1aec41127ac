// SPDX-License-Identifier: Apache-2.0
#include "apiserver/replies/failure.h"

#include <utility>

namespace keelson::apiserver {

absl::Status RoutingError(Reason reason, std::string_view message) {
  meta::v1::Status status = ToApiStatus(MakeError(reason, message));
  status.mutable_details();
  return FromApiStatus(status);
}

absl::Status NoSuchResourceError() {
  return RoutingError(Reason::kNotFound, "the server could not find the requested resource");
}

absl::Status NoSuchMethodError() {
  return RoutingError(Reason::kMethodNotAllowed,
                      "the server does not allow this method on the requested resource");
}

meta::v1::Status FailureStatus(const absl::Status& error) {
  meta::v1::Status status = ToApiStatus(error);
  if (status.code() < 400 || status.code() > 599) status.set_code(500);
  return status;
}

http::Response TextResponse(int status, std::string text) {
  return {.status = status,
          .headers = {{"Content-Type", "text/plain; charset=utf-8"},
                      {"X-Content-Type-Options", "nosniff"}},
          .body = std::move(text)};
}

http::Response PageNotFound() { return TextResponse(404, "404 page not found\n"); }

}  // namespace keelson::apiserver
