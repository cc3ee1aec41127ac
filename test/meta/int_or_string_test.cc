// SPDX-License-Identifier: Apache-2.0
#include "keelson/meta/int_or_string.h"

#include "keelson/meta/errors.h"
#include "support/check.h"

namespace keelson::test {
namespace {

TEST_CASE("an IntOrString keeps its type") {
  CHECK(IsInt(MakeIntOrString(8080)));
  CHECK_FALSE(IsInt(MakeIntOrString("8080")));
  CHECK(ToString(MakeIntOrString(8080)) == "8080");
  CHECK(ToString(MakeIntOrString("http")) == "http");
}

TEST_CASE("a percentage scales with the rounding asked for, and an integer does not") {
  CHECK(Ok(ScaledValue(MakeIntOrString("25%"), 10, Rounding::kUp)) == 3);
  CHECK(Ok(ScaledValue(MakeIntOrString("25%"), 10, Rounding::kDown)) == 2);
  CHECK(Ok(ScaledValue(MakeIntOrString("-25%"), 10, Rounding::kDown)) == -3);
  CHECK(Ok(ScaledValue(MakeIntOrString("200%"), INT32_MAX, Rounding::kUp)) == 4294967294);
  CHECK(Ok(ScaledValue(MakeIntOrString(7), 10, Rounding::kUp)) == 7);
  for (const char* text : {"25", "%", "2.5%", " 5%", "99999999999%"}) {
    CHECK(IsBadRequest(ScaledValue(MakeIntOrString(text), 10, Rounding::kUp).status()));
  }
}

}  // namespace
}  // namespace keelson::test
