// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "keelson/base/clock.h"
#include "keelson/base/context.h"
#include "keelson/base/logger.h"
#include "keelson/proxy/balancer.h"

namespace keelson::proxy {

enum class Protocol { kTcp, kUdp };

struct ServicePort {
  std::string name;  // Finds its backends.
  Protocol protocol = Protocol::kTcp;
  int port = 0;
};

// Each port gets a portal on each address. Of two services that want one portal, the one whose
// cluster IP it is gets it, and otherwise the one that has it already.
struct Service {
  std::vector<IpAddress> cluster_ips;
  std::vector<IpAddress> public_ips;
  std::vector<ServicePort> ports;
  // How long an idle client address keeps its backend. Zero for plain round robin.
  absl::Duration affinity;
  // An address that is a key here serves only the clients in its networks. Others are closed or,
  // for UDP, not answered. A change ends that address's UDP sessions, and no TCP connection.
  std::map<IpAddress, std::vector<IpNetwork>> allowed_clients;
};

// How traffic for a service's address reaches the proxier.
enum class PortalKind {
  // It listens on the address, which must be one of this machine's, as all of 127.0.0.0/8 is.
  kBound,
  // Rules in the nftables table `inet keelson_proxy` redirect it, whether it starts on this machine
  // or arrives here. Needs CAP_NET_ADMIN. For one proxier in a network namespace.
  kNat,
};

struct ProxierOptions {
  PortalKind portals = PortalKind::kBound;
  // The program that kNat runs: a path, or a name to find in PATH.
  std::string nft = "nft";
  // The threads that forward. Zero means one for each core, up to four.
  int threads = 0;

  // Over all services. A further TCP client is closed, and a further UDP client is not answered.
  // A connection takes two descriptors, and a session one.
  std::size_t max_connections = 20'000;
  std::size_t max_sessions = 20'000;
  // A UDP session ends after this long with no datagram either way.
  absl::Duration session_timeout = absl::Seconds(10);
  // How often failed portals are tried again, NAT rules reasserted and expired affinity freed.
  absl::Duration sync_period = absl::Seconds(5);

  // Times all of those, affinity and dials. Its Now() is called on the threads that forward.
  std::shared_ptr<Clock> clock = SystemClock();
  Logger logger;
};

struct ProxierStats {
  // Open now.
  std::size_t connections = 0;
  std::size_t sessions = 0;
  // Since the start: clients that met a limit or a shortage of descriptors, and clients for which
  // no backend could be reached. For UDP, each datagram counts.
  std::uint64_t overloaded = 0;
  std::uint64_t unserved = 0;
};

// Forwards TCP and UDP from services' addresses to their backends, in user space. It needs no
// cluster: tell it what to serve, or let FollowServices do so.
//
// A TCP client gets up to four backends, with 1, 2, 4 and 8 s to answer, and is closed if none
// does. The end of one direction is passed on while the other stays open. A UDP client's address
// and port keep one backend for a session. A backend that is one of this proxier's own portals is
// never dialled.
//
// Thread-safe and move-only. Destruction closes every portal and connection, removes the NAT rules,
// and waits for its threads.
class Proxier {
 public:
  // Starts it, with no service. With kNat, it replaces any rules that an earlier run has left.
  //
  // InvalidArgument: an option is out of range. Other errors: nft failed, and why.
  static absl::StatusOr<Proxier> Create(const Context& ctx, ProxierOptions options = {});

  Proxier(Proxier&& other) noexcept;
  Proxier& operator=(Proxier&& other) noexcept;
  ~Proxier();

  // These three do not block. Portals open and close in the background, and one that cannot open is
  // logged and tried again. TCP connections outlive their portal and their backend's removal.
  //
  // InvalidArgument: a port is out of range or repeated, or an address is not unicast. Nothing has
  // changed.
  absl::Status SetService(const ObjectKey& key, Service service);
  // Leaves its backends.
  void RemoveService(const ObjectKey& key);
  // Takes effect at once, before or after SetService. With none, they are forgotten.
  void SetBackends(const ObjectKey& key, Backends backends);

  // Blocks until the portals have been brought in line with the calls so far.
  //
  // Unavailable: the message names those that are not open, and why. The others are.
  absl::Status Sync(const Context& ctx);

  ProxierStats stats() const;

 private:
  class State;
  explicit Proxier(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace keelson::proxy
