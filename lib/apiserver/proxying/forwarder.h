// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "keelson/http/message.h"
#include "keelson/http/relay.h"
#include "keelson/rest/locator.h"

namespace keelson::apiserver {

// A proxy URL taken apart. All three are percent-encoded.
struct ProxyUrl {
  // What leads to the backend's root, and is put before its links. No slash at its end.
  std::string prefix;
  // The backend's own path: empty, or with a slash first.
  std::string path;
  // Empty, or with its question mark.
  std::string query;
};

// `request` as a backend is to get it, with none of the caller's credentials. Takes its body.
http::Request BackendRequest(const ProxyUrl& url, http::Request& request);

// Carries requests to locations and their answers back. It knows no form of URL. Thread-safe.
class Forwarder {
 public:
  // Few enough that slow backends leave a listener threads for the rest of the API.
  static constexpr std::size_t kMaxWaiting = 128;

  // Blocks until the backend's headers have come. Takes the body of `request`.
  //
  // BadRequest: the address is not allowed, or the request is not fit to send.
  // ServiceUnavailable, Timeout: the backend did not answer. TooManyRequests: too many wait for
  // one.
  absl::StatusOr<http::Response> Forward(const Context& ctx, const rest::Location& location,
                                         const ProxyUrl& url, http::Request& request);
  // The part of that which follows BackendRequest. It rewrites no links.
  absl::StatusOr<http::Response> Send(const Context& ctx, const rest::Location& location,
                                      http::Request request);

  // The part of that which follows ResolveLocation.
  absl::StatusOr<http::Response> Send(const Context& ctx, const http::Relay::Backend& backend,
                                      http::Request request);

 private:
  http::Relay relay_{kMaxWaiting};
};

}  // namespace keelson::apiserver
