// SPDX-License-Identifier: Apache-2.0
#include "keelson/service/allocator.h"

#include <algorithm>
#include <charconv>
#include <limits>

#include "base/random.h"
#include "base/strings.h"

namespace keelson {
namespace {

std::uint64_t LowBand(std::uint64_t size, std::uint64_t share, std::uint64_t most) {
  constexpr std::uint64_t kLeast = 16;
  return size <= kLeast ? 0 : std::clamp(size / share, kLeast, most);
}

// Walks from a random place, so it passes each taken slot once at most.
std::optional<std::uint64_t> TakeBetween(std::uint64_t begin, std::uint64_t end,
                                         absl::flat_hash_set<std::uint64_t>& taken) {
  if (begin == end) return std::nullopt;
  const std::uint64_t start = begin + RandomBelow(end - begin);
  std::uint64_t slot = start;
  while (!taken.insert(slot).second) {
    if (++slot == end) slot = begin;
    if (slot == start) return std::nullopt;
  }
  return slot;
}

std::optional<int> ParsePort(std::string_view text) {
  int port = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, port);
  if (error != std::errc() || stop != end || port < 1 || port > 65535) return std::nullopt;
  return port;
}

}  // namespace

std::optional<std::uint64_t> internal::Slots::TakeAny() {
  const std::optional<std::uint64_t> high = TakeBetween(band, size, taken);
  return high ? high : TakeBetween(0, band, taken);
}

absl::StatusOr<ClusterIpAllocator> ClusterIpAllocator::Create(std::string_view cidr) {
  const auto refusal = [&](std::string_view why) {
    return absl::InvalidArgumentError(Cat("the cluster IP range ", Quote(cidr), " ", why));
  };
  const std::optional<IpNetwork> network = IpNetwork::Parse(cidr);
  if (!network) return refusal("is not a block of addresses such as 10.0.0.0/16");
  const int bits = network->host_bits();
  const bool v6 = network->first().is_v6();
  if (bits > 64) return refusal("is larger than a /64");
  if (bits < (v6 ? 1 : 2)) return refusal("has no usable address");

  const std::uint64_t last = std::numeric_limits<std::uint64_t>::max() >> (64 - bits);
  ClusterIpAllocator result(*network);
  result.slots_.size = v6 ? last : last - 1;
  result.slots_.band = LowBand(bits == 64 ? last : last + 1, 16, 256);
  return result;
}

std::optional<std::uint64_t> ClusterIpAllocator::SlotOf(const IpAddress& address) const {
  const std::uint64_t offset = network_.OffsetOf(address).value_or(0);
  if (offset == 0 || offset > slots_.size) return std::nullopt;
  return offset - 1;
}

bool ClusterIpAllocator::IsAllocated(const IpAddress& address) const {
  const std::optional<std::uint64_t> slot = SlotOf(address);
  return slot && slots_.taken.contains(*slot);
}

absl::Status ClusterIpAllocator::Allocate(const IpAddress& address) {
  const std::optional<std::uint64_t> slot = SlotOf(address);
  if (!slot) return absl::OutOfRangeError("the provided network does not match the current range");
  if (slots_.taken.insert(*slot).second) return absl::OkStatus();
  return absl::AlreadyExistsError("provided IP is already allocated");
}

absl::StatusOr<IpAddress> ClusterIpAllocator::AllocateNext() {
  const std::optional<std::uint64_t> slot = slots_.TakeAny();
  if (!slot) return absl::ResourceExhaustedError("range is full");
  return network_.At(*slot + 1);
}

void ClusterIpAllocator::Release(const IpAddress& address) {
  if (const std::optional<std::uint64_t> slot = SlotOf(address)) slots_.taken.erase(*slot);
}

absl::StatusOr<NodePortAllocator> NodePortAllocator::Create(std::string_view range,
                                                            std::string_view bitmap) {
  const std::size_t dash = range.find('-');
  const int first = ParsePort(range.substr(0, dash)).value_or(-1);
  const int last = ParsePort(range.substr(dash + 1)).value_or(-1);
  if (dash == std::string_view::npos || first < 0 || last < first) {
    return absl::InvalidArgumentError(
        Cat("the node port range ", Quote(range), " is not a range of ports such as 30000-32767"));
  }
  NodePortAllocator result(first);
  internal::Slots& slots = result.slots_;
  slots.size = last - first + 1;
  slots.band = LowBand(slots.size, 32, 128);
  for (std::size_t slot = 0; slot < bitmap.size() * 8; ++slot) {
    const auto byte = static_cast<unsigned char>(bitmap[bitmap.size() - 1 - slot / 8]);
    if ((byte >> (slot % 8) & 1) == 0) continue;
    if (slot >= slots.size) {
      return absl::InvalidArgumentError(Cat("the bitmap marks a port beyond ", range));
    }
    slots.taken.insert(slot);
  }
  return result;
}

std::string NodePortAllocator::range() const { return Cat(first_, "-", first_ + slots_.size - 1); }

std::vector<int> NodePortAllocator::allocated() const {
  std::vector<int> ports;
  ports.reserve(slots_.taken.size());
  for (const std::uint64_t slot : slots_.taken) ports.push_back(first_ + static_cast<int>(slot));
  std::ranges::sort(ports);
  return ports;
}

std::string NodePortAllocator::ToBitmap() const {
  if (slots_.taken.empty()) return {};
  std::string bitmap(*std::max_element(slots_.taken.begin(), slots_.taken.end()) / 8 + 1, '\0');
  for (const std::uint64_t slot : slots_.taken) {
    char& byte = bitmap[bitmap.size() - 1 - slot / 8];
    byte = static_cast<char>(byte | 1 << (slot % 8));
  }
  return bitmap;
}

bool NodePortAllocator::IsUsable(int port) const {
  return port >= first_ && port - first_ < static_cast<int>(slots_.size);
}

bool NodePortAllocator::IsAllocated(int port) const {
  return IsUsable(port) && slots_.taken.contains(port - first_);
}

absl::Status NodePortAllocator::Allocate(int port) {
  if (!IsUsable(port)) {
    return absl::OutOfRangeError(
        Cat("provided port is not in the valid range. The range of valid ports is ", range()));
  }
  if (slots_.taken.insert(port - first_).second) return absl::OkStatus();
  return absl::AlreadyExistsError("provided port is already allocated");
}

absl::StatusOr<int> NodePortAllocator::AllocateNext() {
  const std::optional<std::uint64_t> slot = slots_.TakeAny();
  if (!slot) return absl::ResourceExhaustedError("range is full");
  return first_ + static_cast<int>(*slot);
}

void NodePortAllocator::Release(int port) {
  if (IsUsable(port)) slots_.taken.erase(port - first_);
}

}  // namespace keelson
