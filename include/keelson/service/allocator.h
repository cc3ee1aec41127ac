// SPDX-License-Identifier: Apache-2.0
//
// Hands out Services' cluster IPs and node ports by Kubernetes' rules. Each range has a low band
// that automatic choices leave alone until the rest is full, so that a fixed request there is
// unlikely to collide with one.
//
// The allocators are plain values: they do no I/O, and take no lock. Their errors are:
//   OutOfRange: what was asked for is not a usable part of the range.
//   AlreadyExists: it is taken.
//   ResourceExhausted: all are taken.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "keelson/meta/ip.h"

namespace keelson {
namespace internal {

// The numbers from 0 up to `size`, of which the first `band` are chosen last.
struct Slots {
  std::optional<std::uint64_t> TakeAny();

  std::uint64_t size = 0;
  std::uint64_t band = 0;
  absl::flat_hash_set<std::uint64_t> taken;
};

}  // namespace internal

// The addresses of one IPv4 or IPv6 block, but for the network's own and the IPv4 broadcast
// address. The low band is a sixteenth of the block, from 16 to 256 addresses; a block of 16 or
// fewer has none. Memory grows with what is taken, not with the block.
class ClusterIpAllocator {
 public:
  // InvalidArgument: not a block such as "10.0.0.0/16", or one with no usable address, or an IPv6
  // one larger than a /64.
  static absl::StatusOr<ClusterIpAllocator> Create(std::string_view cidr);

  const IpNetwork& network() const { return network_; }
  // The first usable address, which by convention is that of the Service `default/kubernetes`.
  IpAddress first() const { return network_.At(1); }
  std::uint64_t available() const { return slots_.size - slots_.taken.size(); }

  bool IsUsable(const IpAddress& address) const { return SlotOf(address).has_value(); }
  bool IsAllocated(const IpAddress& address) const;

  absl::Status Allocate(const IpAddress& address);
  // A free address, at random.
  absl::StatusOr<IpAddress> AllocateNext();
  // Does nothing to an address that is free or unusable.
  void Release(const IpAddress& address);

 private:
  explicit ClusterIpAllocator(const IpNetwork& network) : network_(network) {}
  std::optional<std::uint64_t> SlotOf(const IpAddress& address) const;

  IpNetwork network_;
  internal::Slots slots_;
};

// The ports of one range. The low band is a thirty-second of it, from 16 to 128 ports; a range of
// 16 or fewer has none.
class NodePortAllocator {
 public:
  // `range` is inclusive, such as "30000-32767". `bitmap` marks the ports that are taken, in the
  // form that ToBitmap gives.
  //
  // InvalidArgument: not a range of ports, or the bitmap marks one beyond it.
  static absl::StatusOr<NodePortAllocator> Create(std::string_view range,
                                                  std::string_view bitmap = {});

  std::string range() const;
  std::uint64_t available() const { return slots_.size - slots_.taken.size(); }
  // In rising order.
  std::vector<int> allocated() const;
  // The `data` of Kubernetes' RangeAllocation: a big-endian number without leading zero bytes,
  // whose lowest bit stands for the first port.
  std::string ToBitmap() const;

  bool IsUsable(int port) const;
  bool IsAllocated(int port) const;

  absl::Status Allocate(int port);
  // A free port, at random.
  absl::StatusOr<int> AllocateNext();
  // Does nothing to a port that is free or outside the range.
  void Release(int port);

 private:
  explicit NodePortAllocator(int first) : first_(first) {}

  int first_;
  internal::Slots slots_;
};

}  // namespace keelson
