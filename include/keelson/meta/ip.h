// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace keelson {

// An IPv4 or IPv6 address. IPv4 addresses order before IPv6 ones.
class IpAddress {
 public:
  using Bytes = std::array<std::uint8_t, 16>;

  // 0.0.0.0.
  IpAddress() = default;
  // Takes the last four bytes as an IPv4 address if the rest is the prefix ::ffff:0:0/96.
  explicit IpAddress(const Bytes& bytes);

  // Reads "192.0.2.1" or "fd00::1", with no brackets or zone. As in Kubernetes' older fields,
  // leading zeros are decimal, and "::ffff:192.0.2.1" is IPv4; compare the text with ToString() to
  // insist on the canonical form.
  static std::optional<IpAddress> Parse(std::string_view text);

  std::string ToString() const;
  // "192.0.2.1:80" or "[fd00::1]:80".
  std::string WithPort(int port) const;
  // In network order; IPv4 in its mapped form.
  const Bytes& bytes() const { return bytes_; }

  bool is_v6() const { return v6_; }
  bool is_unspecified() const;
  bool is_loopback() const;
  // Unicast or multicast.
  bool is_link_local() const;
  bool is_multicast() const;
  // None of the four above, nor the IPv4 broadcast address. Private addresses count.
  bool is_global_unicast() const;

  auto operator<=>(const IpAddress&) const = default;
  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const IpAddress& address) {
    return Hash::combine(std::move(hash), address.bytes_);
  }

 private:
  bool v6_ = false;
  Bytes bytes_ = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
};

// A block of addresses, such as 10.0.0.0/16.
class IpNetwork {
 public:
  // Host bits are cleared: "10.0.0.7/24" is 10.0.0.0/24.
  static std::optional<IpNetwork> Parse(std::string_view text);

  std::string ToString() const;
  const IpAddress& first() const { return first_; }
  int prefix_length() const { return prefix_length_; }
  int host_bits() const { return (first_.is_v6() ? 128 : 32) - prefix_length_; }

  bool Contains(const IpAddress& address) const;
  // The address `offset` places after the first, which must lie in the block.
  IpAddress At(std::uint64_t offset) const;
  // The reverse. Nothing for an address outside the block, or 2^64 places or more into it.
  std::optional<std::uint64_t> OffsetOf(const IpAddress& address) const;

  auto operator<=>(const IpNetwork&) const = default;

 private:
  IpNetwork(const IpAddress& first, int prefix_length)
      : first_(first), prefix_length_(prefix_length) {}

  IpAddress first_;
  int prefix_length_;
};

}  // namespace keelson
