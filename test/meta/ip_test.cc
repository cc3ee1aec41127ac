// SPDX-License-Identifier: Apache-2.0
#include "keelson/meta/ip.h"

#include "support/check.h"

namespace keelson {
namespace {

IpAddress Ip(const char* text) { return IpAddress::Parse(text).value(); }

TEST_CASE("an address is read as Kubernetes reads it, and written canonically") {
  CHECK(Ip("010.0.0.001").ToString() == "10.0.0.1");
  CHECK(Ip("::ffff:192.0.2.1").WithPort(80) == "192.0.2.1:80");
  CHECK(Ip("FD00:0::1").WithPort(80) == "[fd00::1]:80");
  for (const char* bad : {"", "1.2.3", "1.2.3.4.", "1.2.3.256", "1..2.3", "-1.2.3.4", " 1.2.3.4",
                          "[::1]", "fe80::1%eth0", "example.com"}) {
    INFO(bad);
    CHECK_FALSE(IpAddress::Parse(bad));
  }
}

TEST_CASE("special addresses are not global unicast") {
  for (const char* special : {"0.0.0.0", "::", "127.9.9.9", "::1", "169.254.0.1", "fe80::1",
                              "224.0.0.1", "239.1.1.1", "ff05::1", "255.255.255.255"}) {
    INFO(special);
    CHECK_FALSE(Ip(special).is_global_unicast());
  }
  CHECK(Ip("10.0.0.1").is_global_unicast());
  CHECK(Ip("fd00::1").is_global_unicast());
}

TEST_CASE("a network numbers its addresses") {
  const IpNetwork block = IpNetwork::Parse("10.0.9.7/20").value();
  CHECK(block.ToString() == "10.0.0.0/20");
  CHECK(block.At(258) == Ip("10.0.1.2"));
  CHECK(block.OffsetOf(Ip("10.0.15.255")) == 4095U);
  CHECK_FALSE(block.OffsetOf(Ip("10.0.16.0")));
  CHECK_FALSE(IpNetwork::Parse("::/0")->Contains(Ip("10.0.0.1")));
  CHECK(IpNetwork::Parse("fd00::/108")->OffsetOf(Ip("fd00::1:2")) == 0x10002U);
  CHECK_FALSE(IpNetwork::Parse("10.0.0.0/33"));
  CHECK_FALSE(IpNetwork::Parse("10.0.0.0"));
}

}  // namespace
}  // namespace keelson
