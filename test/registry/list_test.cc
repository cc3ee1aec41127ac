// SPDX-License-Identifier: Apache-2.0
#include <string>

#include "absl/strings/escaping.h"
#include "registry/fixture.h"

namespace keelson::test {
namespace {

using Match = rest::ListOptions::Match;

std::string TokenAt(const std::string& start) {
  return absl::WebSafeBase64Escape(R"({"v":"meta.k8s.io/v1","rv":-1,"start":")" + start + R"("})");
}

TEST_CASE_METHOD(Crates, "selectors pick from a list that is in key order") {
  Create("b", Labelled("app", "web"));
  Create("ab", OnNode("n1"));
  Create("a", [](Crate& crate) {
    for (const char* key : {"z", "app", "m", "b"}) Labelled(key, "db")(crate);
  });
  Ok(store->Create(At("", "ns2"), Named("a", OnNode("n1")), {}));
  const auto [in, labels, fields, names] =
      GENERATE(table<std::string, std::string, std::string, std::string>({
          {"ns", "", "", "a ab b"},
          {"", "", "", "a ab b a"},
          {"ns", "app", "", "a b"},
          {"ns", "app!=web", "", "a ab"},
          {"ns", "b,m,z=db,!c", "", "a"},
          {"", "", "node=n1", "ab a"},
          {"ns", "app", "node=,metadata.name!=a", "b"},
          {"ns", "", "metadata.name=a", "a"},
          {"", "", "metadata.name=a", "a a"},
          {"", "", "metadata.namespace=ns2", "a"},
          {"ns", "", "metadata.namespace=ns2", ""},
      }));
  const rest::ListOptions which = {Ok(LabelSelector::Parse(labels)),
                                   Ok(FieldSelector::Parse(fields))};
  CHECK(Names(Ok(store->List(At("", in), which))) == names);
  CHECK(Names(Ok(Twin()->List(At("", in), which))) == names);
}

TEST_CASE_METHOD(Crates, "later pages come from the snapshot of the first") {
  for (const char* name : {"a", "b", "d", "e"}) Create(name);
  const rest::ListResult first = Ok(store->List(At(), {.limit = 1}));
  CHECK(first.metadata.remaining_item_count() == 3);
  if (GENERATE(false, true)) {
    Patch("b", Sized(1));
    Create("c");
    Ok(Delete("d"));
  }
  const rest::ListResult second =
      Ok(store->List(At(), {.limit = 2, .continue_token = first.metadata.continue_()}));
  CHECK(Names(second) == "b d");
  CHECK(CrateOf(second.items[0]).size() == 0);
  CHECK(second.metadata.resource_version() == first.metadata.resource_version());
  CHECK(second.metadata.remaining_item_count() == 1);
  const rest::ListResult last =
      Ok(Twin()->List(At(), {.limit = 1, .continue_token = second.metadata.continue_()}));
  CHECK(Names(last) == "e");
  CHECK(last.metadata.continue_().empty());
  CHECK_FALSE(last.metadata.has_remaining_item_count());
}

TEST_CASE_METHOD(Crates, "with a selector a page is filled with matches and counts nothing") {
  for (int i = 10; i < 40; ++i) Create(std::to_string(i), Labelled("l", std::to_string(i % 7)));
  Open();
  rest::ListOptions which = {.labels = Ok(LabelSelector::Parse("l=0")), .limit = 3};
  const rest::ListResult first = Ok(store->List(At(), which));
  CHECK(Names(first) == "14 21 28");
  CHECK_FALSE(first.metadata.has_remaining_item_count());
  Create("36a", Labelled("l", "0"));
  which.continue_token = first.metadata.continue_();
  const rest::ListResult last = Ok(store->List(At(), which));
  CHECK(Names(last) == "35");
  CHECK(last.metadata.continue_().empty());
}

TEST_CASE_METHOD(Crates, "a version is exact or a lower bound, as the options say") {
  const std::string past = Create("a").metadata().resource_version();
  Create("b");
  CHECK(Names(Ok(store->List(At(), {.resource_version = past, .match = Match::kExact}))) == "a");
  CHECK(Names(Ok(store->List(At(), {.resource_version = past, .limit = 5}))) == "a");
  CHECK(Names(Ok(store->List(At(), {.resource_version = past}))) == "a b");
  CHECK(Names(Ok(store->List(At(), {.resource_version = "0", .limit = 1}))) == "a b");
  Ok(storage->Put(ctx, "/elsewhere", "", {}));
  CHECK(Ok(store->List(At(), {})).metadata.resource_version() == Version());
}

TEST_CASE_METHOD(Crates, "bad list options are refused") {
  const std::vector<std::pair<rest::ListOptions, std::string>> cases = {
      {{.fields = Ok(FieldSelector::Parse("size=1"))}, "400 BadRequest"},
      {{.resource_version = "x"}, "400 BadRequest"},
      {{.resource_version = "99"}, "504 Timeout"},
      {{.continue_token = "nonsense"}, "400 BadRequest"},
      {{.continue_token = TokenAt("../other/a")}, "400 BadRequest"},
      {{.resource_version = "1", .continue_token = TokenAt("a")}, "400 BadRequest"},
  };
  for (const auto& [which, verdict] : cases) CHECK(Verdict(store->List(At(), which)) == verdict);
  CHECK(Verdict(store->Get(At("a"), {"99"})) == "504 Timeout");
}

TEST_CASE_METHOD(Crates, "a token cannot lead out of its namespace") {
  Ok(store->Create(At("", "other"), Named("secret"), {}));
  Create("z");
  const std::string token = TokenAt(GENERATE("/registry/example.com/crates/other/", "other/", "!"));
  CHECK(Names(Ok(store->List(At(), {.continue_token = token}))) == "z");
}

TEST_CASE_METHOD(Crates, "a compacted snapshot is Expired, with a token to go on without it") {
  Create("a");
  Create("b");
  const std::string token = Ok(store->List(At(), {.limit = 1})).metadata.continue_();
  Create("c");
  REQUIRE_OK(storage->Compact(ctx, std::stoll(Version())));
  const absl::Status expired = store->List(At(), {.continue_token = token}).status();
  CHECK(Verdict(expired) == "410 Expired");
  const std::string onward = ToApiStatus(expired).metadata().continue_();
  CHECK(Names(Ok(store->List(At(), {.continue_token = onward}))) == "b c");
}

}  // namespace
}  // namespace keelson::test
