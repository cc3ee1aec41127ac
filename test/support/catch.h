// SPDX-License-Identifier: Apache-2.0
//
// The one place that includes Catch2, whose header moved between versions 2 and 3.
#ifndef KEELSON_TEST_SUPPORT_CATCH_H_
#define KEELSON_TEST_SUPPORT_CATCH_H_

#if __has_include(<catch2/catch_all.hpp>)
#include <catch2/catch_all.hpp>
#else
#include <catch2/catch.hpp>
#endif

#endif  // KEELSON_TEST_SUPPORT_CATCH_H_
