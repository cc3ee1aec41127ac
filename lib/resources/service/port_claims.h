// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <string>

#include "absl/functional/function_ref.h"
#include "keelson/registry/registry.h"
#include "keelson/service/allocator.h"

namespace keelson::resources {

// Node ports, claimed as kube-apiserver claims them: by compare-and-swap on one stored bitmap.
// Keeps nothing itself. Thread-safe.
class PortClaims {
 public:
  struct Snapshot {
    NodePortAllocator ports;
    Revision revision = 0;  // 0 if nothing is stored yet.
  };

  // `range` has nothing allocated.
  PortClaims(NodePortAllocator range, const RegistryOptions& registry);

  // Of a bitmap that was stored for another range, the ports that are in this one.
  absl::StatusOr<Snapshot> Read(const Context& ctx) const;

  // Stores what `edit` makes of the current claims, unless it fails or changes nothing. It runs
  // again when another writer gets in between.
  absl::Status Update(const Context& ctx, absl::FunctionRef<absl::Status(Snapshot&)> edit) const;

 private:
  const NodePortAllocator range_;
  const std::shared_ptr<Storage> storage_;
  const std::string key_;
};

}  // namespace keelson::resources
