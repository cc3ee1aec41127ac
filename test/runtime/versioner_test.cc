// SPDX-License-Identifier: Apache-2.0
#include "keelson/runtime/versioner.h"

#include "keelson/meta/errors.h"
#include "keelson/runtime/encoding.h"
#include "support/check.h"

namespace keelson::test {
namespace {

TEST_CASE("an object shows its modified index and no other storage fact") {
  ObjectMeta metadata;
  Versioner().UpdateObject(metadata,
                           {.modified_index = 7, .creation_index = 2, .expiry = absl::UnixEpoch()});
  CHECK(ToJson(metadata) == R"({"resourceVersion":"7"})");
  Versioner().PrepareForStorage(metadata);
  CHECK(ToJson(metadata) == "{}");
}

TEST_CASE("a list shows the store's index, which is never 0") {
  meta::v1::ListMeta metadata;
  REQUIRE_OK(Versioner().UpdateList(metadata, 9, "more", 4));
  CHECK(ToJson(metadata) == R"({"resourceVersion":"9","continue":"more","remainingItemCount":4})");
  CHECK_FALSE(Versioner().UpdateList(metadata, 0, "", std::nullopt).ok());
}

TEST_CASE("a resource version is empty or an unsigned decimal number") {
  CHECK(Ok(Versioner::Parse("")) == 0);
  CHECK(Ok(Versioner::Parse("42")) == 42);
  for (const char* text : {"-1", "-0", "+1", " 1", "1a", "0x1", "99999999999999999999"}) {
    CHECK(IsBadRequest(Versioner::Parse(text).status()));
  }
}

}  // namespace
}  // namespace keelson::test
