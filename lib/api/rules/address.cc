// SPDX-License-Identifier: Apache-2.0
#include "api/rules/address.h"

namespace keelson::rules {

std::optional<IpAddress> ValidateAddress(std::string_view text, const Field& field) {
  const std::optional<IpAddress> address = IpAddress::Parse(text);
  if (!address) field.Invalid(text, "must be a valid IP address, such as 192.0.2.1 or fd00::1");
  return address;
}

std::optional<IpNetwork> ValidateBlock(std::string_view text, const Field& field) {
  const std::optional<IpNetwork> block = IpNetwork::Parse(text);
  if (!block) field.Invalid(text, "must be a valid CIDR, such as 192.0.2.0/24 or fd00::/64");
  return block;
}

void ValidateReachableAddress(std::string_view text, bool allow_loopback, const Field& field) {
  const std::optional<IpAddress> address = ValidateAddress(text, field);
  if (!address) return;
  if (address->is_unspecified()) field.Invalid(text, "may not be the unspecified address");
  if (address->is_loopback() && !allow_loopback) {
    field.Invalid(text, "may not be a loopback address");
  }
  if (address->is_link_local()) field.Invalid(text, "may not be a link-local address");
}

void ValidateHostName(std::string_view text, const Field& field) {
  if (IpAddress::Parse(text)) return field.Invalid(text, "must be a DNS name, not an IP address");
  field.Name(text, CheckDnsSubdomain);
}

}  // namespace keelson::rules
