// SPDX-License-Identifier: Apache-2.0
#include "keelson/service/allocator.h"

#include <set>

#include "support/check.h"

namespace keelson {
namespace {

using test::Ok;

IpAddress Ip(std::string_view text) { return IpAddress::Parse(text).value(); }

TEST_CASE("each usable address is given out once, and the low band last") {
  struct Case {
    const char* cidr;
    std::uint64_t usable;
    std::uint64_t band;
  };
  for (const Case& c :
       {Case{"10.0.0.0/30", 2, 0}, Case{"10.0.0.0/28", 14, 0}, Case{"10.0.0.0/24", 254, 16},
        Case{"10.0.0.0/22", 1022, 64}, Case{"fd00::/120", 255, 16}}) {
    INFO(c.cidr);
    ClusterIpAllocator addresses = Ok(ClusterIpAllocator::Create(c.cidr));
    REQUIRE(addresses.available() == c.usable);
    std::set<std::uint64_t> high;
    std::set<std::uint64_t> low;
    for (std::uint64_t i = 0; i < c.usable; ++i) {
      const auto offset = addresses.network().OffsetOf(Ok(addresses.AllocateNext())).value();
      (i < c.usable - c.band ? high : low).insert(offset);
    }
    CHECK(high.size() + low.size() == c.usable);
    CHECK(*high.begin() == c.band + 1);
    CHECK(*high.rbegin() == c.usable);
    CHECK(absl::IsResourceExhausted(addresses.AllocateNext().status()));
  }
}

TEST_CASE("a requested address must be usable and free") {
  ClusterIpAllocator addresses = Ok(ClusterIpAllocator::Create("10.0.0.0/24"));
  for (const char* text : {"10.0.0.0", "10.0.0.255", "10.0.1.1", "fd00::1"}) {
    CHECK(absl::IsOutOfRange(addresses.Allocate(Ip(text))));
  }
  CHECK_OK(addresses.Allocate(Ip("10.0.0.1")));
  CHECK(absl::IsAlreadyExists(addresses.Allocate(addresses.first())));
  addresses.Release(addresses.first());
  addresses.Release(addresses.first());
  CHECK_FALSE(addresses.IsAllocated(addresses.first()));
  CHECK(addresses.available() == 254);
}

TEST_CASE("a whole /64 can be allocated from") {
  ClusterIpAllocator addresses = Ok(ClusterIpAllocator::Create("fd00::/64"));
  CHECK_OK(addresses.Allocate(Ip("fd00::ffff:ffff:ffff:ffff")));
  CHECK(addresses.IsAllocated(Ok(addresses.AllocateNext())));
}

TEST_CASE("a malformed range is refused") {
  for (const char* cidr : {"", "10.0.0.0", "10.0.0.0/31", "fd00::/63", "fd00::/128"}) {
    CHECK(absl::IsInvalidArgument(ClusterIpAllocator::Create(cidr).status()));
  }
  for (const char* range : {"", "80", "0-5", "9-8", "1-65536", "1-2x"}) {
    CHECK(absl::IsInvalidArgument(NodePortAllocator::Create(range).status()));
  }
  CHECK(absl::IsInvalidArgument(NodePortAllocator::Create("1-2", "\x04").status()));
}

TEST_CASE("node ports are kept in Kubernetes' bitmap") {
  NodePortAllocator ports = Ok(NodePortAllocator::Create("30000-32767"));
  CHECK(ports.ToBitmap().empty());
  for (const int port : {30000, 30007, 30009}) CHECK_OK(ports.Allocate(port));
  CHECK(ports.ToBitmap() == "\x02\x81");
  CHECK(Ok(NodePortAllocator::Create(ports.range(), "\x02\x81")).allocated() == ports.allocated());
  CHECK(absl::IsAlreadyExists(ports.Allocate(30007)));
  CHECK(absl::IsOutOfRange(ports.Allocate(32768)));
}

TEST_CASE("automatic node ports spare the low band until the rest is full") {
  NodePortAllocator ports = Ok(NodePortAllocator::Create("30000-32767"));
  while (ports.available() > 86) Ok(ports.AllocateNext());
  CHECK(ports.allocated().front() == 30086);
  CHECK(Ok(ports.AllocateNext()) < 30086);
}

}  // namespace
}  // namespace keelson
