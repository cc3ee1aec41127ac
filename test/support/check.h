// SPDX-License-Identifier: Apache-2.0
//
// What every test file includes: Catch2, and assertions on statuses.
#pragma once

#include <cstdio>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "keelson/base/context.h"
#include "support/catch.h"

namespace keelson::test {

inline const absl::Status& StatusOf(const absl::Status& status) { return status; }
template <typename T>
const absl::Status& StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

// The message of a failure, or "OK".
template <typename T>
std::string MessageOf(const T& result) {
  return StatusOf(result).ok() ? "OK" : "error: " + std::string(StatusOf(result).message());
}

// The value, or the end of the test case.
template <typename T>
T Ok(absl::StatusOr<T> result) {
  REQUIRE(MessageOf(result) == "OK");
  return *std::move(result);
}

// A context whose deadline turns a hang into a failure.
inline Context TestContext() { return Context().WithTimeout(absl::Seconds(60)); }

}  // namespace keelson::test

#define REQUIRE_OK(...) REQUIRE(::keelson::test::MessageOf(__VA_ARGS__) == "OK")
#define CHECK_OK(...) CHECK(::keelson::test::MessageOf(__VA_ARGS__) == "OK")

// Ends a test case that lacks a peer. test/run counts these lines.
#define SKIP_TEST(why)                                                                             \
  do {                                                                                             \
    std::printf("SKIPPED: %s: %s\n", Catch::getResultCapture().getCurrentTestName().c_str(), why); \
    return;                                                                                        \
  } while (false)
