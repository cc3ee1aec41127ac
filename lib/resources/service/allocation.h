// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>

#include "keelson/base/logger.h"
#include "keelson/rest/strategy.h"
#include "resources/service/address_claims.h"
#include "resources/service/port_claims.h"
#include "resources/service/spec.h"

namespace keelson::resources {

// Gives Services their cluster IPs and node ports, and takes them back. A claim is stored before
// the Service that holds it and removed after, so a crash can leak one but never share one.
// Thread-safe.
struct ServiceAllocation {
  // The `reserve` hook of Services. The Settle must not outlive this.
  absl::StatusOr<rest::Settle> Reserve(const Context& ctx, core::v1::Service& service,
                                       const core::v1::Service* old, bool dry_run) const;

  // Works even when the request has been cancelled. A failure is logged and left to the repair.
  void Release(const ObjectKey& service, const Holdings& holdings) const;

  AddressClaims addresses;
  PortClaims ports;
  Logger logger;
};

}  // namespace keelson::resources
