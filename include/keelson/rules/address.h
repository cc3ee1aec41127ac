// SPDX-License-Identifier: Apache-2.0
//
// Rules for fields that hold IP addresses. The older fields take forms that not every program reads
// alike, such as leading zeros, and only warn of them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "keelson/meta/ip.h"
#include "keelson/rules/field.h"

namespace keelson::rules {

// "IPv4" or "IPv6".
inline const char* FamilyOf(const IpAddress& address) { return address.is_v6() ? "IPv6" : "IPv4"; }

// Each gives what it has read, or reports Invalid.
std::optional<IpAddress> ValidateAddress(std::string_view text, const Field& field);
std::optional<IpNetwork> ValidateBlock(std::string_view text, const Field& field);

// The newer fields take only the one spelling that every program reads alike.
std::optional<IpAddress> ValidateCanonicalAddress(std::string_view text, const Field& field);
std::optional<IpNetwork> ValidateCanonicalBlock(std::string_view text, const Field& field);

// An address that others can send traffic to: not unspecified or link-local, nor loopback unless
// that is allowed.
void ValidateReachableAddress(std::string_view text, bool allow_loopback, const Field& field);

// The addresses in the status of a stored Service or Ingress, which an update need not mend.
template <typename T>
absl::flat_hash_set<std::string> StoredBalancerIps(const T* old) {
  absl::flat_hash_set<std::string> all;
  if (old == nullptr) return all;
  for (const auto& ingress : old->status().load_balancer().ingress()) all.insert(ingress.ip());
  return all;
}

// Of `text`, which is not in its canonical form. `what` is "address" or "CIDR value".
std::string SpellingWarning(std::string_view what, std::string_view text, bool is_v6,
                            std::string_view canonical);

// A DNS subdomain that is not also an address.
void ValidateHostName(std::string_view text, const Field& field);

}  // namespace keelson::rules
