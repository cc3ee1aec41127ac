// SPDX-License-Identifier: Apache-2.0
#include "apiserver/proxying/proxy_target.h"

#include <utility>

#include "base/strings.h"
#include "keelson/meta/errors.h"

namespace keelson::apiserver {

absl::StatusOr<http::Relay::Backend> ResolveLocation(const rest::Location& location) {
  const auto refusal = [] { return BadRequestError("address not allowed"); };
  if (location.host.empty() || location.host.find('\0') != std::string::npos) return refusal();
  http::Relay::Backend backend{.name = {location.host, location.port}};
  // Leading zeros are decimal in Kubernetes, and octal to the system.
  if (const auto literal = IpAddress::Parse(location.host)) backend.name.host = literal->ToString();
  if (location.port == 0) backend.name.port = location.tls ? 443 : 80;

  auto addresses = http::LookUpAddresses(backend.name);
  if (!addresses.ok()) return UnreachableError(addresses.status());
  for (const http::HostPort& address : *addresses) {
    // One with a zone does not parse, and is link-local.
    const std::optional<IpAddress> ip = IpAddress::Parse(address.host);
    if (!ip || !rest::MayProxyTo(*ip, location.allow_loopback)) return refusal();
  }
  backend.addresses = *std::move(addresses);
  if (location.tls) {
    backend.tls = http::ClientTlsOptions{.authorities = location.authorities,
                                         .insecure_skip_verify = location.authorities.empty()};
    if (!location.client_certificate.empty()) {
      backend.tls->credentials = {location.client_certificate, location.client_key};
    }
  }
  return backend;
}

absl::Status UnreachableError(const absl::Status& cause) {
  return MakeError(absl::IsDeadlineExceeded(cause) ? Reason::kTimeout : Reason::kServiceUnavailable,
                   Cat("error trying to reach service: ", cause.message()));
}

}  // namespace keelson::apiserver
