// SPDX-License-Identifier: Apache-2.0
#include <string>

#include "apiserver/fixture.h"
#include "support/check.h"

namespace keelson::test {
namespace {

Answer SendPatch(TestServer& api, const std::string& target, const std::string& type,
                 const std::string& body) {
  return api.Send("PATCH " + target, body,
                  {{"Content-Type", "application/" + type + "-patch+json; charset=utf-8"}});
}

TEST_CASE("each type of patch edits the stored object") {
  TestServer api;
  api.AddMap("a", "one");
  const std::string url = kMaps + "/a";
  CHECK(SendPatch(api, url, "merge", R"({"data": {"m": "1"}})").status == 200);
  CHECK(SendPatch(api, url, "strategic-merge", R"({"data": {"s": "2"}})").status == 200);
  CHECK(SendPatch(api, url, "json", R"([{"op": "remove", "path": "/data/text"}])").status == 200);
  CHECK(api.Get(url).json["data"] == Yaml("{m: '1', s: '2'}"));
}

TEST_CASE("a view is patched in its own shape") {
  TestServer api;
  api.AddMap("a", "one");
  CHECK(SendPatch(api, kNotes + "/a", "merge", R"({"text": "two"})").json["text"] == "two");
  CHECK(api.Get(kMaps + "/a").json["data"]["text"] == "two");
  CHECK(SendPatch(api, kNotes + "/a", "merge", R"({"text": null})").json["text"] == "blank");
  CHECK(SendPatch(api, kNotes + "/a", "strategic-merge", "{}").status == 415);
}

TEST_CASE("a patch that is refused, empty or a dry run changes nothing") {
  struct Row {
    std::string suffix, type, body;
    int status;
    std::string cause;
  };
  const std::string bad_patch = "patch FieldValueInvalid";
  const Row rows[] = {
      {"/a", "merge", "{}", 200},
      {"/a?dryRun=All", "merge", R"({"data": null})", 200},
      {"/a", "strategic-merge", R"({"kind": "Secret"})", 200},
      {"/absent", "merge", "{", 404},
      {"", "merge", "{}", 405},
      {"/a", "other", "{}", 415},
      {"/a", "merge", "{", 400},
      {"/a", "merge", "[]", 400},
      {"/a", "json", "{}", 400},
      {"/a", "json", R"([{"op": "remove", "path": "/data"}, {"op": "remove", "path": "/x"}])", 422},
      {"/a", "merge", R"({"data": 1})", 422, bad_patch},
      {"/a", "merge", R"({"kind": "Secret"})", 422, bad_patch},
      {"/a?fieldValidation=Strict", "merge", R"({"x": 1})", 422, bad_patch},
      {"/a?fieldValidation=Strict", "merge", R"({"data": {}, "data": {}})", 422, bad_patch},
      {"/a?force=true", "merge", "{}", 422, "force FieldValueForbidden"},
      {"/a", "merge", R"({"metadata": {"name": "b"}})", 400},
      {"/a", "merge", R"({"metadata": {"uid": "u"}})", 422, "metadata.uid FieldValueInvalid"},
      {"/a", "merge", R"({"metadata": {"resourceVersion": "999"}})", 409},
  };
  TestServer api;
  api.AddMap("a", "one");
  const Value before = api.Get(kMaps).json;
  for (const Row& row : rows) {
    CAPTURE(row.suffix, row.type, row.body);
    const Answer answer = SendPatch(api, kMaps + row.suffix, row.type, row.body);
    CHECK(answer.status == row.status);
    CHECK(answer.FirstCause() == row.cause);
    CHECK(api.Get(kMaps).json == before);
  }
}

TEST_CASE("a patch's unknown fields get a warning, unless it asks for none") {
  TestServer api;
  api.AddMap("a");
  const auto warning = [&](const std::string& query, const char* type, const char* body) {
    return std::string(SendPatch(api, kMaps + "/a" + query, type, body).headers.Get("Warning"));
  };
  CHECK(warning("", "merge", R"({"x": 1})") == R"(299 - "unknown field \"x\"")");
  CHECK(warning("", "json", R"([{"op": "test", "path": "/x", "valu": 1}])") ==
        R"(299 - "unknown field \"[0].valu\"")");
  CHECK(warning("?fieldValidation=Ignore", "merge", R"({"x": 1})").empty());
}

}  // namespace
}  // namespace keelson::test
