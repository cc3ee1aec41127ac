// SPDX-License-Identifier: Apache-2.0
#include <atomic>

#include "proxy/rig.h"

namespace keelson::proxy {
namespace {

TEST_CASE("bound portals serve the cluster IP and two public IPs over TCP and UDP") {
  CheckEveryAddress(Rig(3));
}

TEST_CASE("affinity through bound portals holds and expires") {
  Rig rig(3);
  rig.SetAffinity(absl::Seconds(100));
  CheckAffinity(rig);
}

TEST_CASE("a removed service closes its bound portals but not its connections") {
  Rig rig(3);
  CheckRemoval(rig);
}

TEST_CASE("an IPv6 portal reaches an IPv4 backend") {
  const IpAddress v6 = Ip("::1");
  if (!OpenListener(Protocol::kTcp, {v6}).ok()) SKIP_TEST("this machine has no ::1");
  const Rig rig(1, {}, {.cluster_ip = v6, .public_ips = {}, .client = v6});
  CHECK(rig.Reach(Protocol::kTcp) == 0);
  CHECK(rig.Reach(Protocol::kUdp) == 0);
}

TEST_CASE("a changed port moves the portals") {
  Rig rig(1);
  const IpPort moved{rig.site.cluster_ip, static_cast<std::uint16_t>(UnusedPort())};
  rig.service.ports[0].port = moved.port;
  rig.Apply();
  CHECK(rig.Reach(Protocol::kTcp) == -1);
  CHECK(rig.Reach(Protocol::kUdp) == 0);
  CHECK(rig.farm.Reach(Protocol::kTcp, rig.site.client, moved) == 0);
}

TEST_CASE("an address that cannot be bound is reported once, retried, and disturbs no other") {
  std::atomic<int> warnings = 0;
  Rig rig(1, {.logger = Logger([&](const LogRecord&) { ++warnings; })});
  const IpPort taken{OwnIp(7), rig.portal().port};
  std::optional<Peer> squatter(std::in_place, Protocol::kTcp, taken);
  rig.service.public_ips.push_back(taken.ip);
  REQUIRE_OK(rig.proxier->SetService(rig.key, rig.service));

  for (int i = 0; i < 2; ++i) {
    CHECK(rig.proxier->Sync(test::TestContext()).message() ==
          "cannot open " + taken.ToString() +
              "/TCP for \"default/web:tcp\": Address already in use");
  }
  CHECK(warnings == 1);
  CHECK(rig.Reach(Protocol::kTcp) == 0);
  CHECK(rig.farm.Reach(Protocol::kUdp, rig.site.client, taken) == 0);

  squatter.reset();
  rig.clock->Advance(absl::Seconds(5));
  WaitUntil([&] { return rig.farm.Reach(Protocol::kTcp, rig.site.client, taken) == 0; });
}

TEST_CASE("a public IP takes no other service's portal, and yields to a cluster IP") {
  Rig rig(1);
  const ObjectKey rival{"aaa", "rival"};  // It has no backend.
  const IpPort contested{rig.site.public_ips[0], rig.portal().port};
  const auto claim = [&](Service service) {
    service.ports = rig.service.ports;
    REQUIRE_OK(rig.proxier->SetService(rival, service));
    return test::MessageOf(rig.proxier->Sync(test::TestContext()));
  };

  CHECK_THAT(claim({.public_ips = {rig.site.cluster_ip, contested.ip}}),
             Catch::Matchers::EndsWith("it belongs to \"default/web:udp\""));
  CHECK(rig.Reach(Protocol::kTcp) == 0);
  CHECK(rig.farm.Reach(Protocol::kTcp, rig.site.client, contested) == 0);

  CHECK_THAT(claim({.cluster_ips = {contested.ip}}),
             Catch::Matchers::EndsWith("it belongs to \"aaa/rival:udp\""));
  CHECK(rig.farm.Reach(Protocol::kTcp, rig.site.client, contested) == -1);
}

TEST_CASE("an invalid service is refused and the last good one stays") {
  Rig rig(1);
  const auto refusal = [&](const Service& service) {
    const absl::Status status = rig.proxier->SetService(rig.key, service);
    CHECK(absl::IsInvalidArgument(status));
    return std::string(status.message());
  };
  const std::string about = "service \"default/web\": ";
  CHECK(refusal({.ports = {{.port = 65536}}}) == about + "port 65536 is not 1 to 65535");
  CHECK(refusal({.ports = {{.port = 0}}}) == about + "port 0 is not 1 to 65535");
  CHECK(refusal({.ports = {{.port = 1}, {.port = 2}}}) == about + "two ports are named \"\"");
  CHECK(refusal({.ports = {{.name = "a", .port = 1}, {.port = 1}}}) ==
        about + "port 1 is repeated");
  CHECK(refusal({.cluster_ips = {IpAddress()}}) == about + "0.0.0.0 is not a unicast address");
  CHECK(refusal({.public_ips = {Ip("ff02::1")}}) == about + "ff02::1 is not a unicast address");
  REQUIRE_OK(rig.proxier->Sync(test::TestContext()));
  CHECK(rig.Reach(Protocol::kTcp) == 0);
}

TEST_CASE("a proxier that cannot work says why at the start") {
  const auto outcome = [](const ProxierOptions& options) {
    return test::MessageOf(Proxier::Create(test::TestContext(), options));
  };
  CHECK(outcome({.threads = -1}) == "error: threads is -1, not 0 to 256");
  CHECK(outcome({.sync_period = {}}) == "error: session_timeout and sync_period must be positive");
  CHECK_THAT(outcome({.portals = PortalKind::kNat, .nft = "/no/such/nft"}),
             Catch::Matchers::StartsWith(
                 "error: cannot write the NAT rules: \"/no/such/nft\" cannot be started"));
}

TEST_CASE("a portal is never forwarded to itself or to another") {
  Rig rig(1);
  const std::vector<IpPort> own = {rig.portal(), {rig.site.public_ips[0], rig.portal().port}};
  rig.proxier->SetBackends(rig.key, {{"tcp", own}, {"udp", own}});
  CHECK(rig.Reach(Protocol::kTcp) == -1);
  rig.Dial(Protocol::kUdp).Send("round and round");
  WaitUntil([&] { return rig.proxier->stats().unserved == 2; });
  CHECK(rig.proxier->stats().overloaded == 0);
}

}  // namespace
}  // namespace keelson::proxy
