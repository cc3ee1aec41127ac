// SPDX-License-Identifier: Apache-2.0
#include "webhook/connections.h"

#include <algorithm>
#include <iterator>
#include <optional>

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/dialable.h"

namespace keelson::webhook {
namespace {

constexpr std::size_t kMaxAddresses = 16;

std::string UrlOf(http::HostPort address) {
  // Leading zeros are decimal in Kubernetes, and octal to the system.
  if (const auto literal = IpAddress::Parse(address.host)) address.host = literal->ToString();
  return Cat("https://", address.ToString());
}

bool MayDial(const http::HostPort& address, bool allow_loopback) {
  // One with a zone does not parse, and is link-local.
  const std::optional<IpAddress> ip = IpAddress::Parse(address.host);
  return ip && IsDialable(*ip, allow_loopback);
}

}  // namespace

absl::StatusOr<std::shared_ptr<http::Transport>> Connections::To(const Destination& destination) {
  if (destination.handler != nullptr) return http::MakeInProcessTransport(destination.handler);
  const std::string url = UrlOf(destination.address);
  const bool allow_loopback = destination.allow_loopback;
  std::list<Entry> evicted;  // A transport's destructor may wait, so it runs under no lock.
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find_if(entries_, [&](const Entry& entry) {
    return entry.url == url && entry.allow_loopback == allow_loopback;
  });
  if (found != entries_.end()) {
    entries_.splice(entries_.begin(), entries_, found);
    return found->transport;
  }
  const auto may_dial = [allow_loopback](const http::HostPort& address) {
    return MayDial(address, allow_loopback);
  };
  KEELSON_ASSIGN_OR_RETURN(
      std::shared_ptr<http::Transport> transport,
      http::MakeSocketTransport({.url = url, .tls = tls_, .may_dial = may_dial, .http2 = false}));
  entries_.push_front({url, allow_loopback, transport});
  if (entries_.size() > kMaxAddresses) {
    evicted.splice(evicted.begin(), entries_, std::prev(entries_.end()));
  }
  return transport;
}

}  // namespace keelson::webhook
