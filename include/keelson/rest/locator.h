// SPDX-License-Identifier: Apache-2.0
//
// The verb behind the API proxy: a resource that can say where an object is can be proxied to.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "keelson/meta/ip.h"
#include "keelson/rest/verbs.h"

namespace keelson::http {
class Handler;
}

namespace keelson::rest {

// What a proxy URL has in place of a name: NAME, NAME:PORT or SCHEME:NAME:PORT.
struct ProxyId {
  // The scheme is "https", and not "http" or empty.
  bool tls = false;
  std::string name;
  // A number or a name, as the resource sees fit. Empty asks for the default.
  std::string port;

  // Nothing for any other form or scheme, or for a name that no object can have.
  static std::optional<ProxyId> Parse(std::string_view text);

  // Nothing unless `port` is a number from 1 to 65535.
  std::optional<std::uint16_t> port_number() const;
};

// An HTTP server that answers for an object.
struct Location {
  bool tls = false;
  // A host name, or an IP address without brackets. The proxy refuses it unless every address that
  // it stands for passes MayProxyTo.
  std::string host;
  // 0 means 80, or with TLS 443.
  std::uint16_t port = 0;
  // PEM certificates, one of which must vouch for `host`. With none, any server is accepted.
  std::string authorities;
  // For tests and local use: whoever may proxy can then reach this machine's private ports.
  bool allow_loopback = false;
  // In PEM: what is shown to it, if anything.
  std::string client_certificate;
  std::string client_key;
  // If set, it answers in this process, and nothing is looked up or dialled.
  std::shared_ptr<http::Handler> handler;
};

// False for an address that is unspecified, link-local, multicast, broadcast or, unless allowed,
// loopback; and for an IPv6 address that a translator would turn into one of those.
bool MayProxyTo(const IpAddress& address, bool allow_loopback);

// Serves the `proxy` subresource. Derive a resource's service from it, or give it a Route of its
// own with that subresource. Once an answer has been streamed, the route keeps one thread for them
// all.
class Locator : public virtual Service {
 public:
  // `call.name` is `id.name`. The caller has been authorized, and the answer is not kept.
  //
  // NotFound: there is no such object. ServiceUnavailable: nothing answers for it now.
  virtual absl::StatusOr<Location> Locate(const Call& call, const ProxyId& id) = 0;
};

}  // namespace keelson::rest
