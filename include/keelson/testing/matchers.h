// SPDX-License-Identifier: Apache-2.0
//
// Catch2 matchers for absl::Status. The rest of keelson/testing needs no test framework.
//
//   CHECK_THAT(maps.Update(ctx, stale).status(), testing::HasReason(Reason::kConflict));
#pragma once

#if __has_include(<catch2/catch_all.hpp>)
#include <catch2/matchers/catch_matchers.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include <algorithm>
#include <functional>
#include <string>
#include <utility>

#include "keelson/meta/errors.h"

namespace keelson::testing {

class StatusMatcher final
#if __has_include(<catch2/catch_all.hpp>)
    : public Catch::Matchers::MatcherBase<absl::Status> {
#else
    : public Catch::MatcherBase<absl::Status> {
#endif
 public:
  StatusMatcher(std::string description, std::function<bool(const absl::Status&)> test)
      : description_(std::move(description)), test_(std::move(test)) {}

  bool match(const absl::Status& status) const override { return test_(status); }
  std::string describe() const override { return description_; }

 private:
  std::string description_;
  std::function<bool(const absl::Status&)> test_;
};

inline StatusMatcher IsOk() {
  return {"is OK", [](const absl::Status& status) { return status.ok(); }};
}

inline StatusMatcher HasReason(Reason reason) {
  return {
      "has the reason " + std::string(ReasonName(reason)),
      [reason](const absl::Status& status) { return !status.ok() && ReasonOf(status) == reason; }};
}

// An error with a cause at that field, such as "spec.containers[0].image".
inline StatusMatcher HasCause(const std::string& field) {
  return {"has a cause at " + field, [field](const absl::Status& status) {
            const meta::v1::Status carried = ToApiStatus(status);
            return std::ranges::count(carried.details().causes(), field,
                                      &meta::v1::StatusCause::field) > 0;
          }};
}

}  // namespace keelson::testing
