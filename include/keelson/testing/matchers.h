// SPDX-License-Identifier: Apache-2.0
//
// Catch2 matchers for absl::Status. GoogleTest's are in keelson/testing/gmock.h.
//
//   CHECK_THAT(maps.Update(ctx, stale).status(), testing::HasReason(Reason::kConflict));
#pragma once

#if __has_include(<catch2/catch_all.hpp>)
#include <catch2/matchers/catch_matchers.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include <string>
#include <utility>

#include "keelson/testing/status_test.h"

namespace keelson::testing {

class StatusMatcher final
#if __has_include(<catch2/catch_all.hpp>)
    : public Catch::Matchers::MatcherBase<absl::Status> {
#else
    : public Catch::MatcherBase<absl::Status> {
#endif
 public:
  explicit StatusMatcher(StatusTest test) : test_(std::move(test)) {}

  bool match(const absl::Status& status) const override { return test_.holds(status); }
  std::string describe() const override { return test_.description; }

 private:
  StatusTest test_;
};

inline StatusMatcher IsOk() { return StatusMatcher(StatusTest::Ok()); }

inline StatusMatcher HasReason(Reason reason) {
  return StatusMatcher(StatusTest::OfReason(reason));
}

// An error with a cause at that field, such as "spec.containers[0].image".
inline StatusMatcher HasCause(const std::string& field) {
  return StatusMatcher(StatusTest::OfCause(field));
}

}  // namespace keelson::testing
