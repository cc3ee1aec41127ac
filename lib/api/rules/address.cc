// SPDX-License-Identifier: Apache-2.0
#include "api/rules/address.h"

namespace keelson::rules {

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

void ValidateHostName(std::string_view text, const Field& field) {
  if (IpAddress::Parse(text)) return field.Invalid(text, "must be a DNS name, not an IP address");
  field.Name(text, CheckDnsSubdomain);
}

}  // namespace keelson::rules
