// SPDX-License-Identifier: Apache-2.0
//
// How an ApiServer hands a version of an API group to another server. The control plane does this
// for each APIService; see ApiServer::Register.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "keelson/apiserver/request_header.h"
#include "keelson/base/value.h"
#include "keelson/http/message.h"
#include "keelson/http/tls.h"
#include "keelson/http/url.h"
#include "keelson/meta/identifiers.h"
#include "keelson/webhook/resolver.h"

namespace keelson {

// A version's place in discovery, and who answers for it.
struct Registration {
  // Also that of a group with no registration.
  static constexpr int kUsualGroupPriority = 1000;
  static constexpr int kUsualVersionPriority = 100;

  GroupVersion name;
  // Higher comes first. A group has the highest of its versions'.
  int group_priority = kUsualGroupPriority;
  int version_priority = kUsualVersionPriority;

  // Null leaves the version to the server's own routes, and the rest unused. Otherwise it gets the
  // version's requests once they are authorized, with http::Request::caller set and with no
  // Authorization header.
  std::shared_ptr<http::Handler> handler;
  // While false, those get 503.
  bool available = true;
  // What the handler says of itself: the version's APIResourceList, without which discovery calls
  // it stale; its OpenAPI v3 document; and an OpenAPI v2 document, of which only its own paths and
  // what they refer to are shown. Each may be null, and none is trusted to be well-formed.
  std::shared_ptr<const Value> resources;
  std::shared_ptr<const Value> openapi_v3;
  std::shared_ptr<const Value> openapi_v2;

  bool operator==(const Registration&) const = default;
};

struct ExtensionProxyOptions {
  // Asked for each request, on many threads at once. An address must pass rest::MayProxyTo.
  std::function<absl::StatusOr<webhook::Destination>(const Context&)> resolve;
  // The requests' Host, and what the server's certificate must name.
  http::HostPort name;
  // PEM certificates: the only ones trusted. If empty, the system's are.
  std::string authorities;
  bool insecure_skip_verify = false;
  std::optional<http::Credentials> credentials;
  // The headers that it names are removed from a request, as all X-Remote-* are.
  RequestHeaderOptions request_header;
};

// Passes each request on to an extension server, with its `caller` in the X-Remote-* headers and
// none of its credentials. Answers are streamed, and upgrades tunnelled. It answers 503 itself if
// the server cannot be reached, 504 if the context ends first, 502 in place of a redirect, and 429
// while too many requests wait for the server. Thread-safe.
std::shared_ptr<http::Handler> MakeExtensionProxy(ExtensionProxyOptions options);

}  // namespace keelson
