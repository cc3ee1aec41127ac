// SPDX-License-Identifier: Apache-2.0
#include <string>

#include "apiserver/fixture.h"
#include "keelson/api/core/v1/config.pb.h"
#include "support/check.h"

namespace keelson::test {
namespace {

bool HasOwners(const Answer& answer) {
  REQUIRE(answer.status == 200);
  return answer.json["metadata"]["managedFields"].is_array();
}

TEST_CASE(
    "an empty list of managedFields clears them however it is spelled, and nothing else does") {
  struct Row {
    std::string method, type, body;
    bool clears;
  };
  // Each PUT sets a field, so its manager has an entry unless they are cleared.
  const Row rows[] = {
      {"PUT", "json", R"({"data": {"k": "v"}, "metadata": {"name": "a", "managedFields": []}})",
       true},
      {"PUT", "json",
       R"({"data": {"k": "v"}, "metadata": {"name": "a", "managed\u0046ields": [ ]}})", true},
      {"PUT", "yaml", "data: {k: v}\nmetadata:\n  name: a\n  managedFields: []\n", true},
      {"PUT", "yaml", R"({data: {k: v}, metadata: {name: a, "managed\x46ields": []}})", true},
      {"PATCH", "merge-patch+json", R"({"metadata": {"managed\u0046ields": []}})", true},
      {"PATCH", "json-patch+json",
       R"([{"op": "replace", "path": "/metadata/managedFields", "value": []}])", true},
      {"PUT", "json", R"({"data": {"k": "v"}, "metadata": {"name": "a"}})", false},
      {"PUT", "json", R"({"data": {"k": "v"}, "metadata": {"name": "a", "managedFields": null}})",
       false},
      {"PUT", "json", R"({"data": {"k": "v"}, "metadata": {"name": "a", "finalizers": []}})",
       false},
      {"PUT", "json", R"({"data": {"k": "v"}, "metadata": {"name": "a"}, "managedFields": []})",
       false},
      {"PATCH", "merge-patch+json", R"({"metadata": {"managedFields": null}})", false},
  };
  const std::string url = GENERATE(kMaps, kNotes) + "/a";
  for (const Row& row : rows) {
    CAPTURE(url, row.method, row.body);
    TestServer api;
    api.AddMap("a", "one");
    REQUIRE(HasOwners(api.Get(url)));
    const http::Headers headers = {{"Content-Type", "application/" + row.type}};
    CHECK(HasOwners(api.Send(row.method + " " + url, row.body, headers)) != row.clears);
  }
}

TEST_CASE("in protobuf, one empty entry clears managedFields, and no entry keeps them") {
  TestServer api;
  api.AddMap("a", "one");
  core::v1::ConfigMap map;
  map.mutable_metadata()->set_name("a");
  (*map.mutable_data())["k"] = "v";
  const auto put = [&] {
    return api.Send("PUT " + kMaps + "/a", Ok(Encode(map, Format::kProtobuf)),
                    {{"Content-Type", kProtobuf}});
  };
  CHECK(HasOwners(put()));
  map.mutable_metadata()->add_managed_fields();
  CHECK_FALSE(HasOwners(put()));
}

}  // namespace
}  // namespace keelson::test
