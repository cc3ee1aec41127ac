// SPDX-License-Identifier: Apache-2.0
//
// How a call that reads and then writes tries again after a conflict.
#pragma once

#include "keelson/base/backoff.h"

namespace keelson::client_internal {

inline constexpr int kMaxConflictAttempts = 20;
// It stays short, as a conflict passes quickly.
inline constexpr Backoff kConflictBackoff{absl::Milliseconds(10), absl::Milliseconds(160)};

}  // namespace keelson::client_internal
