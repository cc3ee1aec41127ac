// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include "controller/elapsed.h"
#include "keelson/api/coordination/v1/types.pb.h"

namespace keelson::controller {

// What is known of another's Lease. The holder's own timestamps are of another clock: what counts
// is when we saw them change. For one thread at a time.
class LeaseSighting {
 public:
  explicit LeaseSighting(std::shared_ptr<Clock> clock) : unchanged_(std::move(clock)) {}

  void Note(const coordination::v1::LeaseSpec& spec) {
    if (spec.SerializeAsString() == seen_.SerializeAsString()) return;
    seen_ = spec;
    unchanged_.Restart();
  }

  const std::string& holder() const { return seen_.holder_identity(); }

  // How much longer the holder may be at work with no renewal. Zero if there is none.
  absl::Duration TimeLeft() const {
    if (holder().empty()) return absl::ZeroDuration();
    return std::max(absl::Seconds(seen_.lease_duration_seconds()) - unchanged_.Elapsed(),
                    absl::ZeroDuration());
  }

 private:
  coordination::v1::LeaseSpec seen_;
  Stopwatch unchanged_;
};

}  // namespace keelson::controller
