// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "keelson/base/clock.h"
#include "keelson/meta/identifiers.h"
#include "keelson/meta/ip.h"

namespace keelson::proxy {

struct IpPort {
  IpAddress ip;
  std::uint16_t port = 0;

  std::string ToString() const { return ip.WithPort(port); }
  auto operator<=>(const IpPort&) const = default;
  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const IpPort& address) {
    return Hash::combine(std::move(hash), address.ip, address.port);
  }
};

// One port of one service.
struct PortKey {
  ObjectKey service;
  std::string name;  // May be empty.

  std::string ToString() const;  // "default/web:http", or "default/web".
  auto operator<=>(const PortKey&) const = default;
};

// The ready backends of a service, by the name of its port.
using Backends = std::map<std::string, std::vector<IpPort>>;

struct BalancerOptions {
  // How many clients' affinity one port keeps. Further clients get none.
  std::size_t max_records = 100'000;
  // Times the affinity.
  std::shared_ptr<Clock> clock = SystemClock();
};

// Chooses a backend for each new client of a service's port: in turn, or with affinity, the one
// that its address had last. It does no I/O and has no thread. Thread-safe.
class Balancer {
 public:
  explicit Balancer(BalancerOptions options = {});

  // Replaces all of the service's backends, leaving out duplicates, unspecified addresses and port
  // 0. Where a port's set changes, its order is shuffled, the turns start over, and clients of the
  // backends that left lose their affinity. An equal set changes nothing.
  void SetBackends(const ObjectKey& service, Backends backends);

  // A client keeps its backend until it has made no pick for `ttl`. Zero turns that off, and drops
  // the records. It may be called before or after SetBackends; with neither backends nor affinity,
  // a service is forgotten.
  void SetAffinity(const ObjectKey& service, absl::Duration ttl);

  // For a retry, `failed` names the backends that this client could not reach. They are passed over
  // if there is another, and the client's record is replaced.
  //
  // NotFound: SetBackends has not named this port. Unavailable: it has no backend.
  absl::StatusOr<IpPort> Pick(const PortKey& key, const IpAddress& client,
                              std::span<const IpPort> failed = {});

  // Whether `backend` is in the port's set.
  bool Has(const PortKey& key, const IpPort& backend) const;

  // Frees the records that have expired, which Pick ignores anyway. Returns how many.
  std::size_t Purge();

 private:
  struct Record {
    IpPort backend;
    absl::Time used;
  };
  struct Rotation {
    void Replace(std::vector<IpPort> backends);
    IpPort Next(std::span<const IpPort> failed);

    std::vector<IpPort> sorted;
    std::vector<IpPort> order;
    std::size_t cursor = 0;
    absl::flat_hash_map<IpAddress, Record> records;
  };
  struct Entry {
    absl::Duration ttl;
    std::map<std::string, Rotation> ports;
  };

  const std::shared_ptr<Clock> clock_;
  const std::size_t max_records_;
  mutable std::mutex mutex_;
  absl::flat_hash_map<ObjectKey, Entry> services_;
};

}  // namespace keelson::proxy
