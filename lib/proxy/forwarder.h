// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "keelson/proxy/proxier.h"
#include "proxy/loop.h"

namespace keelson::proxy {

// Where clients reach a service's port.
struct Portal {
  Protocol protocol;
  IpPort address;

  std::string ToString() const;  // "10.0.0.5:80/TCP".
  auto operator<=>(const Portal&) const = default;
};

// What a portal leads to, and for whom.
struct Destination {
  PortKey key;
  std::optional<std::vector<IpNetwork>> clients;  // Nothing for all.

  bool Serves(const IpAddress& client) const {
    return !clients || std::ranges::any_of(*clients, [&](const IpNetwork& network) {
      return network.Contains(client);
    });
  }
  bool operator==(const Destination&) const = default;
};

// Counts the users of something that is limited. Thread-safe.
class Quota {
 public:
  struct Release {
    void operator()(Quota* quota) const { --quota->used_; }
  };
  using Share = std::unique_ptr<Quota, Release>;

  explicit Quota(std::size_t limit) : limit_(limit) {}

  // Null at the limit.
  Share Take() {
    std::size_t seen = used_;
    do {
      if (seen >= limit_) return nullptr;
    } while (!used_.compare_exchange_weak(seen, seen + 1));
    return Share(this);
  }
  std::size_t used() const { return used_; }

 private:
  const std::size_t limit_;
  std::atomic<std::size_t> used_ = 0;
};

// One client's search for a backend.
struct Route {
  static constexpr std::size_t kMaxPicks = 4;

  std::shared_ptr<const PortKey> key;
  IpAddress client;
  std::vector<IpPort> tried;  // The last one is in use.
};

// The loops, and what their jobs share. Thread-safe.
class Forwarder {
 public:
  explicit Forwarder(const ProxierOptions& options);
  ~Forwarder();

  absl::Status Start(const ProxierOptions& options);

  // Forwards what `listener` receives, as traffic to `portal`, until Close. Both wait for a loop.
  absl::StatusOr<Job*> Open(const Portal& portal, const Destination& to, Descriptor listener);
  void Close(const Portal& portal, Job& listener);

  // Starts connecting `socket` to a backend that the route has not failed on. If the picks run out
  // or descriptors are short, it counts the client as lost and returns false.
  bool Dial(Protocol protocol, Route& route, Watched& socket);
  // A place for one more client, or null.
  Quota::Share Admit(Protocol protocol);
  void CountOverload() { ++overloaded_; }

  // Each in turn.
  Loop& NextLoop() { return *loops_[turn_++ % loops_.size()]; }
  Balancer& balancer() { return balancer_; }
  ProxierStats stats() const;

 private:
  bool IsOwn(const Portal& portal) const;

  const absl::Duration session_timeout_;
  Balancer balancer_;
  Quota connections_;
  Quota sessions_;
  std::atomic<std::uint64_t> overloaded_ = 0;
  std::atomic<std::uint64_t> unserved_ = 0;
  std::atomic<std::size_t> turn_ = 0;
  mutable std::mutex mutex_;
  std::set<Portal> open_;
  std::vector<std::unique_ptr<Loop>> loops_;
};

}  // namespace keelson::proxy
