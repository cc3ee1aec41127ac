// SPDX-License-Identifier: Apache-2.0
#include "keelson/rest/locator.h"

#include <algorithm>
#include <charconv>
#include <vector>

#include "absl/strings/str_split.h"
#include "base/strings.h"
#include "keelson/meta/validation.h"

namespace keelson::rest {
namespace {

// The IPv4 address within an IPv4-compatible or a NAT64 address.
std::optional<IpAddress> EmbeddedIpv4(const IpAddress& address) {
  constexpr std::size_t kPrefixSize = 12;
  for (const IpAddress::Bytes& prefix :
       {IpAddress::Bytes{}, IpAddress::Bytes{0, 0x64, 0xff, 0x9b}}) {
    const IpAddress::Bytes& bytes = address.bytes();
    if (!std::equal(prefix.begin(), prefix.begin() + kPrefixSize, bytes.begin())) continue;
    IpAddress::Bytes mapped = IpAddress().bytes();
    std::copy(bytes.begin() + kPrefixSize, bytes.end(), mapped.begin() + kPrefixSize);
    return IpAddress(mapped);
  }
  return std::nullopt;
}

}  // namespace

std::optional<ProxyId> ProxyId::Parse(std::string_view text) {
  std::vector<std::string> parts = absl::StrSplit(ToAbsl(text), absl::MaxSplits(':', 3));
  if (parts.size() > 3) return std::nullopt;
  if (parts.size() < 3) parts.insert(parts.begin(), "");
  parts.resize(3);
  const std::string& scheme = parts[0];
  if (!scheme.empty() && scheme != "http" && scheme != "https") return std::nullopt;
  if (parts[1].empty() || !CheckPathSegmentName(parts[1]).empty()) return std::nullopt;
  return ProxyId{.tls = scheme == "https", .name = parts[1], .port = parts[2]};
}

std::optional<std::uint16_t> ProxyId::port_number() const {
  std::uint16_t number = 0;
  const char* const end = port.data() + port.size();
  const auto [stop, error] = std::from_chars(port.data(), end, number);
  if (error != std::errc() || stop != end || number == 0) return std::nullopt;
  return number;
}

bool MayProxyTo(const IpAddress& address, bool allow_loopback) {
  if (address.is_loopback()) return allow_loopback;
  return address.is_global_unicast() && EmbeddedIpv4(address).value_or(address).is_global_unicast();
}

}  // namespace keelson::rest
