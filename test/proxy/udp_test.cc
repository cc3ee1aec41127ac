// SPDX-License-Identifier: Apache-2.0
#include "proxy/rig.h"

namespace keelson::proxy {
namespace {

TEST_CASE("a UDP client keeps its backend until it has been silent for the timeout") {
  const Rig rig(2);
  const Peer client = rig.Dial(Protocol::kUdp);
  const int first = rig.farm.Exchange(Protocol::kUdp, client);
  for (int i = 0; i < 3; ++i) {
    rig.clock->Advance(absl::Seconds(9));
    CHECK(rig.farm.Exchange(Protocol::kUdp, client) == first);
  }
  rig.clock->Advance(absl::Seconds(10));
  WaitUntil([&] { return rig.proxier->stats().sessions == 0; });
  CHECK(rig.farm.Exchange(Protocol::kUdp, client) == 1 - first);
}

TEST_CASE("datagrams keep their size, and replies alone keep a session") {
  const Rig rig(1);
  const Peer client = rig.Dial(Protocol::kUdp);
  const Peer& backend = rig.farm.socket(Protocol::kUdp, 0);
  for (const std::size_t size : {0, 1, 60'000}) {
    client.Send(std::string(size, 'x'));
    SocketAddress session;
    REQUIRE(recvfrom(backend.get(), nullptr, 0, MSG_TRUNC, session.data(), &session.size) ==
            static_cast<ssize_t>(size));
    REQUIRE(backend.Connect(ToIpPort(session)));
    for (int i = 0; i < 3; ++i) {
      rig.clock->Advance(absl::Seconds(9));
      backend.Send(std::string(size, 'y'));
      CHECK(client.Receive().size() == size);
    }
  }
}

TEST_CASE("a UDP client that never pauses leaves a backend that refuses or was removed") {
  Rig rig(1);
  const IpPort live = rig.farm.socket(Protocol::kUdp, 0).address();
  std::optional<Peer> old(std::in_place, Protocol::kUdp, IpPort{OwnIp(7)});
  const IpPort first = old->address();
  rig.proxier->SetBackends(rig.key, {{"udp", {first}}});
  const Peer client = rig.Dial(Protocol::kUdp);
  client.Send("one");
  REQUIRE(old->Receive() == "one");

  absl::Duration step;
  SECTION("refuses") {
    old.reset();
    rig.proxier->SetBackends(rig.key, {{"udp", {first, live}}});
  }
  SECTION("removed") {
    rig.proxier->SetBackends(rig.key, {{"udp", {live}}});
    step = absl::Milliseconds(100);
  }
  WaitUntil([&] {
    rig.clock->Advance(step);
    client.Send("more");
    return recv(rig.farm.socket(Protocol::kUdp, 0).get(), nullptr, 0, MSG_DONTWAIT) == 0;
  });
}

TEST_CASE("datagrams with no backend or no room are dropped, and disturb no session") {
  Rig rig(1, {.max_sessions = 1});
  const Peer client = rig.Dial(Protocol::kUdp);
  rig.proxier->SetBackends(rig.key, {});
  client.Send("lost");
  WaitUntil([&] { return rig.proxier->stats().unserved == 1; });
  WaitUntil([&] { return rig.proxier->stats().sessions == 0; });

  rig.proxier->SetBackends(rig.key, rig.farm.backends());
  CHECK(rig.farm.Exchange(Protocol::kUdp, client) == 0);
  rig.Dial(Protocol::kUdp).Send("one too many");
  CHECK(rig.farm.Exchange(Protocol::kUdp, client) == 0);
  WaitUntil([&] { return rig.proxier->stats().overloaded == 1; });

  rig.proxier->RemoveService(rig.key);
  REQUIRE_OK(rig.proxier->Sync(test::TestContext()));
  CHECK(rig.proxier->stats().sessions == 0);
}

}  // namespace
}  // namespace keelson::proxy
