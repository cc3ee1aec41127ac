// SPDX-License-Identifier: Apache-2.0
//
// What the matchers of keelson/testing/matchers.h and gmock.h check, in no framework's terms.
#pragma once

#include <algorithm>
#include <functional>
#include <string>

#include "keelson/meta/errors.h"

namespace keelson::testing {

struct StatusTest {
  static StatusTest Ok() {
    return {"is OK", [](const absl::Status& status) { return status.ok(); }};
  }

  static StatusTest OfReason(Reason reason) {
    return {"has the reason " + std::string(ReasonName(reason)),
            [reason](const absl::Status& status) {
              return !status.ok() && ReasonOf(status) == reason;
            }};
  }

  static StatusTest OfCause(const std::string& field) {
    return {"has a cause at " + field, [field](const absl::Status& status) {
              const meta::v1::Status carried = ToApiStatus(status);
              return std::ranges::count(carried.details().causes(), field,
                                        &meta::v1::StatusCause::field) > 0;
            }};
  }

  std::string description;
  std::function<bool(const absl::Status&)> holds;
};

}  // namespace keelson::testing
