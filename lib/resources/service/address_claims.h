// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "keelson/meta/identifiers.h"
#include "keelson/registry/store.h"
#include "keelson/service/allocator.h"
#include "resources/vocabulary.h"

namespace keelson::resources {

// Cluster IPs, claimed as kube-apiserver claims them: by creating an IPAddress object named after
// the address, which only one server can do. Keeps nothing itself. Thread-safe.
//
// Beside the storage's errors, it gives those of ClusterIpAllocator.
class AddressClaims {
 public:
  struct Claim {
    std::string uid;
    ObjectKey service;  // Empty for an IPAddress that was made for something else.
  };

  // `range` has nothing allocated. The ServiceCIDR objects of its family extend it.
  AddressClaims(ClusterIpAllocator range, std::shared_ptr<Store> addresses,
                std::shared_ptr<Store> cidrs)
      : range_(std::move(range)), addresses_(std::move(addresses)), cidrs_(std::move(cidrs)) {}

  const ClusterIpAllocator& range() const { return range_; }

  absl::Status CheckUsable(const Context& ctx, const IpAddress& address) const;
  // Whichever range the address is in.
  absl::Status Take(const Context& ctx, const IpAddress& address, const ObjectKey& service) const;
  absl::StatusOr<IpAddress> TakeAny(const Context& ctx, const ObjectKey& service) const;

  // NotFound: the address is free.
  absl::StatusOr<Claim> Find(const Context& ctx, const IpAddress& address) const;
  absl::StatusOr<std::map<IpAddress, Claim>> List(const Context& ctx) const;

  // Both succeed, and do nothing, if the claim is gone or is now another.
  absl::Status Release(const Context& ctx, const IpAddress& address,
                       const ObjectKey& service) const;
  absl::Status Remove(const Context& ctx, const IpAddress& address, const Claim& claim) const;

 private:
  absl::StatusOr<std::vector<ClusterIpAllocator>> FurtherRanges(const Context& ctx) const;
  absl::StatusOr<IpAddress> TakeFrom(const Context& ctx, ClusterIpAllocator range,
                                     const ObjectKey& service) const;

  const ClusterIpAllocator range_;
  const std::shared_ptr<Store> addresses_;
  const std::shared_ptr<Store> cidrs_;
};

}  // namespace keelson::resources
