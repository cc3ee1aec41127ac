// SPDX-License-Identifier: Apache-2.0
#include "proxy/rig.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/strings.h"

namespace keelson::proxy {
namespace {

void AnswerDatagram(const Peer& backend) {
  std::string datagram(64 << 10, '\0');
  SocketAddress from;
  const ssize_t size =
      recvfrom(backend.get(), datagram.data(), datagram.size(), 0, from.data(), &from.size);
  REQUIRE(size >= 0);
  const std::string answer = "re: " + datagram.substr(0, size);
  sendto(backend.get(), answer.data(), answer.size(), 0, from.data(), from.size);
}

void AnswerConnection(const Peer& backend) {
  const Peer accepted = backend.Accept();
  accepted.Send("re: " + accepted.Receive());
}

}  // namespace

IpAddress OwnIp(int number) {
  const int id = getpid();
  return Ip(Cat("127.", 1 + id / 256 % 254, ".", id % 256, ".", number));
}

int UnusedPort() { return Peer(Protocol::kTcp, {OwnIp(1)}).address().port; }

void WaitUntil(const std::function<bool()>& condition) {
  const Context ctx = test::TestContext();
  while (!condition()) {
    if (!ctx.Sleep(absl::Milliseconds(2)).ok()) FAIL("the condition never held");
  }
}

Farm::Farm(const IpAddress& ip, int count) {
  for (int i = 0; i < count; ++i) {
    tcp_.emplace_back(Protocol::kTcp, IpPort{ip}).Listen();
    udp_.emplace_back(Protocol::kUdp, IpPort{ip});
  }
}

Backends Farm::backends() const {
  Backends all;
  for (const Peer& backend : tcp_) all["tcp"].push_back(backend.address());
  for (const Peer& backend : udp_) all["udp"].push_back(backend.address());
  return all;
}

const Peer& Farm::socket(Protocol protocol, int index) const {
  return (protocol == Protocol::kTcp ? tcp_ : udp_).at(index);
}

int Farm::Exchange(Protocol protocol, const Peer& client) const {
  if (!client.Send("hello")) return -1;
  std::vector<pollfd> awaited = {{client.get(), POLLIN}};
  for (const Peer& backend : protocol == Protocol::kTcp ? tcp_ : udp_) {
    awaited.push_back({backend.get(), POLLIN});
  }
  REQUIRE(poll(awaited.data(), awaited.size(), 60'000) > 0);
  const auto ready = std::ranges::find_if(awaited, &pollfd::revents);
  const int index = static_cast<int>(ready - awaited.begin()) - 1;
  if (index >= 0) {
    (protocol == Protocol::kTcp ? AnswerConnection : AnswerDatagram)(socket(protocol, index));
  }
  CHECK(client.Receive() == (index >= 0 ? "re: hello" : ""));
  return index;
}

int Farm::Reach(Protocol protocol, const IpAddress& from, const IpPort& portal) const {
  const Peer client(protocol, {from});
  return client.Connect(portal) ? Exchange(protocol, client) : -1;
}

Rig::Rig(int backend_count, ProxierOptions options, Site where)
    : site(std::move(where)),
      farm(site.backends, backend_count),
      service{.cluster_ips = {site.cluster_ip},
              .public_ips = site.public_ips,
              .ports = {{"tcp", Protocol::kTcp, port}, {"udp", Protocol::kUdp, port}}} {
  options.clock = clock;
  options.threads = 2;
  proxier = test::Ok(Proxier::Create(test::TestContext(), std::move(options)));
  proxier->SetBackends(key, farm.backends());
  Apply();
}

void Rig::Apply() {
  REQUIRE_OK(proxier->SetService(key, service));
  REQUIRE_OK(proxier->Sync(test::TestContext()));
}

Peer Rig::Dial(Protocol protocol) const {
  Peer client(protocol, {site.client});
  REQUIRE(client.Connect(portal()));
  return client;
}

void CheckEveryAddress(const Rig& rig) {
  for (const IpAddress& ip :
       {rig.site.cluster_ip, rig.site.public_ips.at(0), rig.site.public_ips.at(1)}) {
    for (const Protocol protocol : {Protocol::kTcp, Protocol::kUdp}) {
      CAPTURE(ip.ToString(), protocol);
      std::set<int> reached;
      // A port that the system hands out twice finds its UDP session, and takes no turn.
      std::vector<Peer> clients;
      for (int i = 0; i < 3; ++i) {
        const Peer& client = clients.emplace_back(protocol, IpPort{rig.site.client});
        REQUIRE(client.Connect({ip, rig.portal().port}));
        reached.insert(rig.farm.Exchange(protocol, client));
      }
      CHECK(reached == std::set{0, 1, 2});
    }
  }
}

void CheckAffinity(const Rig& rig) {
  const auto pass = [&](int seconds) {
    rig.clock->Advance(absl::Seconds(seconds));
    WaitUntil([&] { return rig.proxier->stats().sessions == 0; });
  };
  for (const Protocol protocol : {Protocol::kTcp, Protocol::kUdp}) {
    CAPTURE(protocol);
    const int first = rig.Reach(protocol);
    const int second = rig.farm.Reach(protocol, rig.site.other_client, rig.portal());
    REQUIRE(std::min(first, second) >= 0);
    CHECK(second != first);
    for (const IpAddress& ip : rig.site.public_ips) {
      pass(99);
      CHECK(rig.farm.Reach(protocol, rig.site.client, {ip, rig.portal().port}) == first);
    }
    pass(100);
    CHECK(rig.Reach(protocol) == 3 - first - second);
  }
}

void CheckRemoval(Rig& rig) {
  rig.proxier->SetBackends(rig.key, {{"tcp", {rig.farm.socket(Protocol::kTcp, 0).address()}}});
  const Peer client = rig.Dial(Protocol::kTcp);
  const Peer served = rig.farm.socket(Protocol::kTcp, 0).Accept();

  rig.proxier->RemoveService(rig.key);
  REQUIRE_OK(rig.proxier->Sync(test::TestContext()));

  CHECK_FALSE(Peer(Protocol::kTcp, {rig.site.client}).Connect(rig.portal()));
  CHECK(rig.Reach(Protocol::kUdp) == -1);
  client.Send("still there?");
  CHECK(served.Receive() == "still there?");
  served.Send("yes");
  CHECK(client.Receive() == "yes");
}

}  // namespace keelson::proxy
