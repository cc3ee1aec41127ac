// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "base/activity.h"
#include "base/random.h"
#include "keelson/base/backoff.h"
#include "keelson/base/context.h"

namespace keelson {

// As Context::Sleep, but a test that waits for all to settle also waits for the next try.
inline absl::Status SleepBeforeRetry(const Context& ctx, absl::Duration pause) {
  const Activity::SleepsAre retrying(Activity::Sleep::kRetry);
  return ctx.Sleep(pause);
}

// The pauses of one loop that waits for the world outside. Each is cut by up to half, at random, so
// that those who failed together do not return together.
class RetryPauses {
 public:
  explicit RetryPauses(Backoff backoff) : backoff_(backoff) {}

  absl::Duration Next() {
    last_ = backoff_.After(last_);
    return last_ - last_ * static_cast<int>(RandomBelow(500)) / 1000;
  }
  // For Next() of real time. Fails if `ctx` ends first.
  absl::Status Sleep(const Context& ctx) { return SleepBeforeRetry(ctx, Next()); }
  // After a success.
  void Reset() { last_ = absl::ZeroDuration(); }

 private:
  Backoff backoff_;
  absl::Duration last_;
};

}  // namespace keelson
