// SPDX-License-Identifier: Apache-2.0
//
// The one place that includes Catch2, which changed between versions 2 and 3.
#ifndef KEELSON_TEST_SUPPORT_CATCH_H_
#define KEELSON_TEST_SUPPORT_CATCH_H_

#include <string>

#if __has_include(<catch2/catch_all.hpp>)
#include <catch2/catch_all.hpp>
#else
#include <catch2/catch.hpp>
#endif

namespace keelson::test {

// Matches a string that holds `part`.
inline auto Contains(const std::string& part) {
#if CATCH_VERSION_MAJOR >= 3
  return Catch::Matchers::ContainsSubstring(part);
#else
  return Catch::Matchers::Contains(part);
#endif
}

}  // namespace keelson::test

#endif  // KEELSON_TEST_SUPPORT_CATCH_H_
