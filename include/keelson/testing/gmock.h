// SPDX-License-Identifier: Apache-2.0
//
// GoogleTest matchers for absl::Status and absl::StatusOr. Catch2's are in
// keelson/testing/matchers.h.
//
//   EXPECT_THAT(maps.Update(ctx, stale), HasReason(Reason::kConflict));
//
// After `using namespace keelson`, a bare `testing` could be GoogleTest's or keelson's. So write
// `using keelson::testing::Env`, and `::testing::Not` for GoogleTest's.
#pragma once

#include <ostream>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "gmock/gmock.h"
#include "keelson/testing/status_test.h"

// Inline, so that one program may hold Catch2's matchers of the same names.
namespace keelson::testing::inline gmock {

class StatusOrMatcher {
 public:
  using is_gtest_matcher = void;  // NOLINT(readability-identifier-naming)

  explicit StatusOrMatcher(StatusTest test) : test_(std::move(test)) {}

  bool MatchAndExplain(const absl::Status& status, std::ostream* /*explanation*/) const {
    return test_.holds(status);
  }
  template <typename T>
  bool MatchAndExplain(const absl::StatusOr<T>& result, std::ostream* explanation) const {
    if (explanation != nullptr) *explanation << "whose status is " << result.status();
    return test_.holds(result.status());
  }
  void DescribeTo(std::ostream* out) const { *out << test_.description; }
  void DescribeNegationTo(std::ostream* out) const {
    *out << "is not one that " << test_.description;
  }

 private:
  StatusTest test_;
};

inline StatusOrMatcher IsOk() { return StatusOrMatcher(StatusTest::Ok()); }

inline StatusOrMatcher HasReason(Reason reason) {
  return StatusOrMatcher(StatusTest::OfReason(reason));
}

// An error with a cause at that field, such as "spec.containers[0].image".
inline StatusOrMatcher HasCause(const std::string& field) {
  return StatusOrMatcher(StatusTest::OfCause(field));
}

}  // namespace keelson::testing::inline gmock
