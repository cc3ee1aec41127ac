// SPDX-License-Identifier: Apache-2.0
//
// For an http::Handler that stands in front of an API server, and must read a request or refuse it
// as the server would. Neither function knows a server's routes, so both take every version to keep
// to Kubernetes' conventions, also one with a rest::Dialect. Thread-safe.
#pragma once

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "keelson/apiserver/auth.h"
#include "keelson/http/message.h"

namespace keelson {

// What the request asks to do, by its method and target: what an Authorizer would be asked.
//
// BadRequest: the target is malformed.
absl::StatusOr<Access> AccessOf(const http::Request& request);

// The Status that `error` carries, with its HTTP code and any Retry-After, in the format that the
// request accepts. An error whose code means no failure gives 500.
http::Response StatusReply(const http::Request& request, const absl::Status& error);

}  // namespace keelson
