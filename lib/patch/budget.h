// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>

#include "absl/status/status.h"
#include "keelson/meta/errors.h"

namespace keelson::patch {

// Bounds the work of one patch, which could otherwise be the product of its length and the
// document's. A step is about what it takes to move one value.
class Budget {
 public:
  // What it takes to look at a value: to measure it, or to hash it.
  static constexpr std::size_t kVisit = 8;

  absl::Status Spend(std::size_t steps) {
    spent_ += steps;
    if (spent_ <= kMaxSteps) return absl::OkStatus();
    return MakeError(Reason::kRequestEntityTooLarge,
                     "the patch goes over large lists or maps too many times; split it, or "
                     "replace them whole");
  }

 private:
  static constexpr std::size_t kMaxSteps = 20'000'000;
  std::size_t spent_ = 0;
};

}  // namespace keelson::patch
