// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "keelson/proxy/proxier.h"
#include "proxy/peer.h"
#include "support/check.h"

namespace keelson::proxy {

// A loopback address that no other process's tests use.
IpAddress OwnIp(int number);
// A port that is free on those.
int UnusedPort();

void WaitUntil(const std::function<bool()>& condition);

// Real backends, each with a TCP and a UDP socket. They answer on the test's own thread.
class Farm {
 public:
  Farm(const IpAddress& ip, int count);

  // Under the port names "tcp" and "udp".
  Backends backends() const;
  const Peer& socket(Protocol protocol, int index) const;

  // Sends a request from `client`, which is connected, and has the backend that gets it answer.
  // Returns that backend's index once the answer is back, or -1 if the client is closed or refused.
  int Exchange(Protocol protocol, const Peer& client) const;
  // The same from a new socket at `from`.
  int Reach(Protocol protocol, const IpAddress& from, const IpPort& portal) const;

 private:
  std::vector<Peer> tcp_;
  std::vector<Peer> udp_;
};

// The addresses that a test uses. Clients and portals are of one family.
struct Site {
  IpAddress cluster_ip = OwnIp(1);
  std::vector<IpAddress> public_ips = {OwnIp(2), OwnIp(3)};
  IpAddress client = OwnIp(4);
  IpAddress other_client = OwnIp(5);
  IpAddress backends = OwnIp(6);
};

// A proxier on a manual clock that serves one service, with a TCP and a UDP port, from a farm.
struct Rig {
  explicit Rig(int backend_count, ProxierOptions options = {}, Site where = {});

  // Tells the proxier of `service` as it now is.
  void Apply();
  void SetAffinity(absl::Duration ttl) {
    service.affinity = ttl;
    Apply();
  }
  IpPort portal() const { return {site.cluster_ip, static_cast<std::uint16_t>(port)}; }
  Peer Dial(Protocol protocol) const;
  int Reach(Protocol protocol) const { return farm.Reach(protocol, site.client, portal()); }

  const ObjectKey key{"default", "web"};
  const std::shared_ptr<ManualClock> clock = std::make_shared<ManualClock>();
  const Site site;
  const int port = UnusedPort();
  const Farm farm;
  Service service;
  std::optional<Proxier> proxier;
};

// What every kind of portal promises, checked for a rig of three backends.
void CheckEveryAddress(const Rig& rig);
void CheckAffinity(const Rig& rig);  // Of 100 seconds.
void CheckRemoval(Rig& rig);

}  // namespace keelson::proxy
