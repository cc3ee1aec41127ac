// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <utility>

#include "keelson/base/clock.h"

namespace keelson::controller {

class Stopwatch {
 public:
  explicit Stopwatch(std::shared_ptr<Clock> clock)
      : clock_(std::move(clock)), start_(clock_->Elapsed()) {}

  absl::Duration Elapsed() const { return clock_->Elapsed() - start_; }

 private:
  std::shared_ptr<Clock> clock_;
  absl::Duration start_;
};

}  // namespace keelson::controller
