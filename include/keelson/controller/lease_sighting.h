// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include "keelson/api/coordination/v1/types.pb.h"
#include "keelson/base/clock.h"

namespace keelson {

// Tells whether the holder of a Lease is still at work, without standing for it. Show it each
// version that you read. The holder's own timestamps are of another clock: what counts is when we
// saw them change. For one thread at a time.
class LeaseSighting {
 public:
  explicit LeaseSighting(std::shared_ptr<Clock> clock) : clock_(std::move(clock)) {}

  void Note(const coordination::v1::LeaseSpec& spec) {
    if (spec.SerializeAsString() == seen_.SerializeAsString()) return;
    seen_ = spec;
    changed_ = clock_->Elapsed();
  }

  const std::string& holder() const { return seen_.holder_identity(); }

  // How much longer the holder may be at work with no renewal. Zero if there is none.
  absl::Duration TimeLeft() const {
    if (holder().empty()) return absl::ZeroDuration();
    return std::max(absl::Seconds(seen_.lease_duration_seconds()) - (clock_->Elapsed() - changed_),
                    absl::ZeroDuration());
  }

 private:
  std::shared_ptr<Clock> clock_;
  coordination::v1::LeaseSpec seen_;
  absl::Duration changed_;
};

}  // namespace keelson
