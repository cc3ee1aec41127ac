// SPDX-License-Identifier: Apache-2.0
#include <initializer_list>
#include <string>

#include "apiserver/fixture.h"
#include "google/protobuf/unknown_field_set.h"
#include "support/check.h"

namespace keelson::test {
namespace {

// The contents of every length-delimited field at a path of field numbers.
std::vector<std::string> FieldsAt(const std::string& message, std::initializer_list<int> path) {
  std::vector<std::string> level = {message};
  for (const int number : path) {
    for (const std::string& bytes : std::exchange(level, {})) {
      google::protobuf::UnknownFieldSet fields;
      REQUIRE(fields.ParseFromString(bytes));
      for (int i = 0; i < fields.field_count(); ++i) {
        if (fields.field(i).number() == number)
          level.emplace_back(fields.field(i).length_delimited());
      }
    }
  }
  return level;
}

std::vector<std::string> KeysOf(const Value& map) {
  std::vector<std::string> keys;
  for (const auto& [key, member] : map.as_map()) keys.push_back(key);
  return keys;
}

TEST_CASE("OpenAPI v2 describes every group in one document") {
  TestServer api;
  const Answer answer = api.Get("/openapi/v2");
  CHECK(answer.json["swagger"] == "2.0");
  CHECK(answer.text.find("components/") == std::string::npos);
  const Value& definitions = answer.json["definitions"];
  CHECK(definitions["io.k8s.api.core.v1.ConfigMap"]["properties"]["metadata"]["$ref"] ==
        "#/definitions/io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta");
  // Any property would make kubectl refuse all the others.
  CHECK(definitions["com.example.v1.Note"]["type"] == "object");
  CHECK(definitions["com.example.v1.Note"]["properties"].is_null());

  const Value& patch =
      answer.json["paths"]["/api/v1/namespaces/{namespace}/configmaps/{name}"]["patch"];
  CHECK(patch["consumes"].as_array().size() == 4);
  CHECK(patch["parameters"].as_array().at(0) == Yaml("{name: dryRun, in: query, type: string}"));
  CHECK(patch["parameters"].as_array().back()["in"] == "body");
  CHECK(patch["responses"]["200"]["schema"]["$ref"] ==
        "#/definitions/io.k8s.api.core.v1.ConfigMap");
  CHECK(api.Get("/openapi/v2", "application/yaml").status == 406);
}

TEST_CASE("OpenAPI v2 follows a new route, and loosens what it cannot say") {
  TestServer api;
  const http::Headers cached = {
      {"If-None-Match", std::string(api.Get("/openapi/v2").headers.Get("ETag"))}};
  CHECK(api.Send("GET /openapi/v2", "", cached).status == 304);
  rest::Route route = Computed::Route(ExampleKind("Clock", "clocks"));
  route.openapi_schema = Yaml(R"(
      properties:
        spec:
          type: object
          required: [alarm, hour]
          properties:
            alarm: {type: string, nullable: true}
            default: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {a: {}}}
            hour: {type: integer, default: 1, maximum: 23, not: {enum: [13]}})");
  REQUIRE_OK(api.server().AddRoutes({route}));
  const Value document = api.Send("GET /openapi/v2", "", cached).json;
  CHECK(document["definitions"]["com.example.v1.Clock"]["properties"]["spec"] == Yaml(R"(
      type: object
      required: [hour]
      properties:
        alarm: {}
        default: {x-kubernetes-preserve-unknown-fields: true}
        hour: {type: integer, maximum: 23})"));
}

TEST_CASE("OpenAPI v2 has the same paths and definitions in the protobuf form") {
  TestServer api;
  const Value json = api.Get("/openapi/v2").json;
  const Answer answer =
      api.Get("/openapi/v2", "application/com.github.proto-openapi.spec.v2@v1.0+protobuf");
  CHECK(answer.headers.Get("Content-Type") ==
        "application/com.github.proto-openapi.spec.v2.v1.0+protobuf");
  CHECK(FieldsAt(answer.text, {8, 2, 1}) == KeysOf(json["paths"]));
  CHECK(FieldsAt(answer.text, {9, 1, 1}) == KeysOf(json["definitions"]));
  CHECK_THAT(FieldsAt(answer.text, {8, 2, 2, 8, 8, 1, 2, 3, 4}),
             Catch::Matchers::VectorContains(std::string("fieldValidation")));
  CHECK_THAT(FieldsAt(answer.text, {9, 1, 2, 25, 1, 1}),
             Catch::Matchers::VectorContains(std::string("binaryData")));
}

}  // namespace
}  // namespace keelson::test
