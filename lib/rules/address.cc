// SPDX-License-Identifier: Apache-2.0
#include "keelson/rules/address.h"

#include "base/strings.h"

namespace keelson::rules {
namespace {

// Why `text` is not the way to write what it means.
std::string SpellingProblem(std::string_view text, bool is_v6, std::string_view canonical) {
  if (is_v6) return Cat("must be in canonical form (", Quote(canonical), ")");
  if (text.find(':') == std::string_view::npos) return "must not have leading 0s";
  return "must not be an IPv4-mapped IPv6 address";
}

}  // namespace

std::optional<IpAddress> ValidateAddress(std::string_view text, const Field& field) {
  const std::optional<IpAddress> address = IpAddress::Parse(text);
  if (!address)
    field.Invalid(text, "must be a valid IP address, (e.g. 10.9.8.7 or 2001:db8::ffff)");
  return address;
}

std::optional<IpNetwork> ValidateBlock(std::string_view text, const Field& field) {
  const std::optional<IpNetwork> block = IpNetwork::Parse(text);
  if (!block)
    field.Invalid(text, "must be a valid CIDR value, (e.g. 10.9.8.0/24 or 2001:db8::/64)");
  return block;
}

std::optional<IpAddress> ValidateCanonicalAddress(std::string_view text, const Field& field) {
  const std::optional<IpAddress> address = ValidateAddress(text, field);
  if (!address || address->ToString() == text) return address;
  field.Invalid(text, SpellingProblem(text, address->is_v6(), address->ToString()));
  return std::nullopt;
}

std::optional<IpNetwork> ValidateCanonicalBlock(std::string_view text, const Field& field) {
  const std::optional<IpNetwork> block = ValidateBlock(text, field);
  if (!block || block->ToString() == text) return block;
  const bool has_host_bits = IpAddress::Parse(text.substr(0, text.find('/'))) != block->first();
  field.Invalid(text, has_host_bits
                          ? "must not have bits set beyond the prefix length"
                          : SpellingProblem(text, block->first().is_v6(), block->ToString()));
  return std::nullopt;
}

void ValidateReachableAddress(std::string_view text, bool allow_loopback, const Field& field) {
  const std::optional<IpAddress> address = ValidateAddress(text, field);
  if (!address) return;
  if (address->is_unspecified()) field.Invalid(text, Cat("may not be unspecified (", text, ")"));
  if (address->is_loopback() && !allow_loopback) {
    field.Invalid(text, "may not be in the loopback range (127.0.0.0/8, ::1/128)");
  }
  if (!address->is_link_local()) return;
  field.Invalid(text, address->is_multicast()
                          ? "may not be in the link-local multicast range (224.0.0.0/24, ff02::/10)"
                          : "may not be in the link-local range (169.254.0.0/16, fe80::/10)");
}

std::string SpellingWarning(std::string_view what, std::string_view text, bool is_v6,
                            std::string_view canonical) {
  if (is_v6) {
    return Cat("IPv6 ", what, " ", Quote(text), " should be in RFC 5952 canonical format (",
               Quote(canonical), ")");
  }
  return Cat("non-standard ", what == "address" ? "IP " : "", what, " ", Quote(text),
             " will be considered invalid in a future Kubernetes release: use ", Quote(canonical));
}

void ValidateHostName(std::string_view text, const Field& field) {
  if (IpAddress::Parse(text)) return field.Invalid(text, "must be a DNS name, not an IP address");
  field.Name(text, CheckDnsSubdomain);
}

}  // namespace keelson::rules
