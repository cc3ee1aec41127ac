// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "keelson/api/core/v1/node.pb.h"
#include "node/machine.h"

namespace keelson::node {

// Keeps one node's Node and Lease. For one thread at a time.
class Heartbeat {
 public:
  static constexpr absl::Duration kPeriod = absl::Seconds(10);

  explicit Heartbeat(Machine& machine) : machine_(machine) {}

  // Renews the Lease. Writes the Node if it is missing, or its health has changed, or it is time.
  absl::Status Beat(const Context& ctx);

  // The Node as an event's subject.
  core::v1::Node Reference() const;

 private:
  absl::Status Register(const Context& ctx, const absl::StatusOr<RuntimeInfo>& runtime);
  absl::Status RenewLease(const Context& ctx);
  absl::Status ApplyLease(const Context& ctx, const core::v1::Node& owner);

  Machine& machine_;
  bool reported_ready_ = false;
  absl::Time reported_ = absl::InfinitePast();
  absl::Time renewed_ = absl::InfinitePast();
};

}  // namespace keelson::node
