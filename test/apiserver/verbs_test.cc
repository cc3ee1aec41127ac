// SPDX-License-Identifier: Apache-2.0
#include <string>

#include "apiserver/fixture.h"
#include "keelson/api/core/v1/config.pb.h"
#include "keelson/runtime/encoding.h"
#include "support/check.h"

namespace keelson::test {
namespace {

TEST_CASE("an object can be created, read, replaced and deleted") {
  TestServer api;
  const Answer created = api.Send("POST " + kMaps, MapJson("a", "one"));
  CHECK(created.status == 201);
  CHECK(created.json["kind"] == "ConfigMap");
  CHECK(created.json["metadata"]["namespace"] == "shop");
  CHECK(api.Get(kMaps + "/a").text == created.text);

  CHECK(api.Send("PUT " + kMaps + "/a", MapJson("a", "two")).status == 200);
  CHECK(api.Send("PUT " + kMaps + "/a", created.text).json["reason"] == "Conflict");
  CHECK(api.Get(kMaps + "/a").json["data"]["text"] == "two");

  CHECK(api.Send("DELETE " + kMaps + "/a").json["status"] == "Success");
  CHECK(api.Get(kMaps + "/a").status == 404);
}

TEST_CASE("a dry run is answered and changes nothing") {
  TestServer api;
  api.AddMap("a");
  const Value before = api.Get(kMaps).json;
  CHECK(api.Send("POST " + kMaps + "?dryRun=All", MapJson("b")).status == 201);
  CHECK(api.Send("PUT " + kMaps + "/a?dryRun=All", MapJson("a", "new")).status == 200);
  CHECK(api.Send("DELETE " + kMaps + "/a?dryRun=All").status == 200);
  CHECK(api.Send("DELETE " + kMaps + "/a", R"({"dryRun": ["All"]})").status == 200);
  CHECK(api.Send("DELETE " + kMaps + "?dryRun=All").json["items"].as_array().size() == 1);
  CHECK(api.Get(kMaps).json == before);
}

TEST_CASE("a bad request gets the code and the cause that Kubernetes gives, and changes nothing") {
  struct Row {
    std::string method, suffix, body;
    int status;
    std::string cause;
  };
  const std::string b = MapJson("b");
  const std::string forbidden_match = "resourceVersionMatch FieldValueForbidden";
  const Row rows[] = {
      {"POST", "", "", 400},
      {"POST", "", R"({"metadata":)", 400},
      {"POST", "", "[]", 400},
      {"POST", "", R"({"data": {"k": 1}})", 400},
      {"POST", "", R"({"kind": "Secret", "metadata": {"name": "b"}})", 400},
      {"POST", "", R"({"apiVersion": "v2", "metadata": {"name": "b"}})", 400},
      {"POST", "", R"({"metadata": {"name": "b", "namespace": "other"}})", 400},
      {"POST", "", MapJson("b", std::string(3 << 20, 'x')), 413},
      {"POST", "?dryRun=true", b, 422, "dryRun FieldValueNotSupported"},
      {"POST", "?fieldValidation=strict", b, 422, "fieldValidation FieldValueNotSupported"},
      {"POST", "?fieldManager=%01", b, 422, "fieldManager FieldValueInvalid"},
      {"POST", "?fieldManager=" + std::string(129, 'm'), b, 422, "fieldManager FieldValueTooLong"},
      {"POST", "?timeout=soon", b, 400},
      {"POST", "/b", b, 405},
      {"PUT", "", b, 405},
      {"PUT", "/a", b, 400},
      {"PUT", "/a", "{}", 400},
      {"PUT", "/b", b, 404},
      {"OPTIONS", "/a", "", 405},
      {"DELETE", "/a?gracePeriodSeconds=soon", "", 400},
      {"DELETE", "/a?uid=other", "", 409},
      {"DELETE", "/a?propagationPolicy=Up", "", 422, "propagationPolicy FieldValueNotSupported"},
      {"DELETE", "/a", R"({"propagationPolicy": "Orphan", "orphanDependents": true})", 422,
       "propagationPolicy FieldValueInvalid"},
      {"DELETE", "/a", R"({"kind": "Pod"})", 400},
      {"DELETE", "?labelSelector=a%20in", "", 400},
      {"DELETE", "?fieldSelector=metadata.name", "", 400},
      {"GET", "/..", "", 400},
      {"GET", "/%zz", "", 400},
      {"GET", "?limit=many", "", 400},
      {"GET", "?resourceVersionMatch=Exact", "", 422, forbidden_match},
      {"GET", "?resourceVersionMatch=Exact&resourceVersion=0", "", 422, forbidden_match},
      {"GET", "?resourceVersionMatch=Newest&resourceVersion=1", "", 422,
       "resourceVersionMatch FieldValueNotSupported"},
      {"GET", "?sendInitialEvents=true", "", 422, "sendInitialEvents FieldValueForbidden"},
      {"GET", "?watch=1&sendInitialEvents=true", "", 422, forbidden_match},
      {"GET", "?watch=1&resourceVersionMatch=NotOlderThan", "", 422, forbidden_match},
      {"GET", "?watch=1&continue=x", "", 422, forbidden_match},
      {"GET", "?watch=1&timeoutSeconds=x", "", 400},
  };
  TestServer api;
  api.AddMap("a");
  const Value before = api.Get(kMaps).json;
  for (const Row& row : rows) {
    CAPTURE(row.method, row.suffix, row.body.substr(0, 80));
    const Answer answer = api.Send(row.method + " " + kMaps + row.suffix, row.body);
    CHECK(answer.status == row.status);
    CHECK(answer.json["code"] == row.status);
    CHECK(answer.FirstCause() == row.cause);
  }
  CHECK(api.Get(kMaps).json == before);
}

TEST_CASE("fieldValidation decides what unknown and duplicate fields do") {
  TestServer api;
  const std::string body = R"({"metadata": {"name": "a"}, "x": 1, "data": {"k": "1", "k": "2"}})";
  const std::string line = "POST " + kMaps + "?dryRun=All&fieldValidation=";
  const std::vector<std::string_view> both = {R"(299 - "unknown field \"x\"")",
                                              R"(299 - "duplicate field \"data.k\"")"};
  CHECK(api.Send(line, body).headers.GetAll("Warning") == both);
  CHECK_FALSE(api.Send(line + "Ignore", body).headers.Has("Warning"));
  const Answer strict = api.Send(line + "Strict", body);
  CHECK(strict.status == 400);
  CHECK(strict.json["message"].as_string().ends_with(
      R"(strict decoding error: unknown field "x", duplicate field "data.k")"));
}

TEST_CASE("warnings stay small however many fields are unknown") {
  TestServer api;
  std::string body = R"({"metadata": {"name": "a"})";
  for (int i = 0; i < 300; ++i) body += ",\"" + std::to_string(i) + std::string(900, 'k') + "\":1";
  const Answer answer = api.Send("POST " + kMaps, body + "}");
  std::size_t size = 0;
  for (const std::string_view warning : answer.headers.GetAll("Warning")) size += warning.size();
  CHECK(answer.status == 201);
  CHECK(size > 0);
  CHECK(size < 5000);
}

TEST_CASE("the best form on offer is chosen") {
  struct Row {
    std::string path, accept, content_type;
  };
  const std::string json = "application/json";
  const std::string yaml = "application/yaml";
  const std::string metadata = ";as=PartialObjectMetadata;g=meta.k8s.io;v=v1";
  const Row rows[] = {
      {kMaps, "", json},
      {kMaps, "text/html, */*", json},
      {kMaps, "*/*, " + yaml, yaml},
      {kMaps, json + ";q=0.5, " + yaml + ";q=0.9", yaml},
      {kMaps, kProtobuf + "," + json, kProtobuf},
      {kMaps, kProtobuf + ";as=Table;g=meta.k8s.io;v=v1," + yaml, yaml},
      {kMaps, "text/html", ""},
      {kMaps, json + ";as=Nothing", ""},
      {kNotes, kProtobuf + "," + json, json},
      {kNotes, kProtobuf, ""},
      {kNotes, kProtobuf + metadata, kProtobuf},
  };
  TestServer api;
  api.AddMap("a");
  for (const Row& row : rows) {
    CAPTURE(row.path, row.accept);
    const Answer answer = api.Get(row.path + "/a", row.accept);
    CHECK(answer.status == (row.content_type.empty() ? 406 : 200));
    if (answer.status == 200) CHECK(answer.headers.Get("Content-Type") == row.content_type);
  }
}

TEST_CASE("bodies, answers and failures can be YAML or protobuf") {
  TestServer api;
  for (const Format format : {Format::kYaml, Format::kProtobuf}) {
    const std::string type(MediaType(format));
    core::v1::ConfigMap map;
    map.mutable_metadata()->set_name(format == Format::kYaml ? "yaml" : "protobuf");
    const http::Headers headers = {{"Content-Type", type}, {"Accept", type}};
    const std::string body = Ok(Encode(map, format));
    const Answer created = api.Send("POST " + kMaps, body, headers);
    CHECK(Ok(Decode(created.text, format, KindOf<core::v1::ConfigMap>())).metadata().name() ==
          map.metadata().name());
    const Answer again = api.Send("POST " + kMaps, body, headers);
    CHECK(ToValue(Ok(Decode(again.text, format, KindOf<meta::v1::Status>())))["code"] == 409);
  }
  CHECK(api.Send("POST " + kMaps, "{}", {{"Content-Type", "text/plain"}}).status == 415);
  CHECK(api.Send("POST " + kNotes, "k8s", {{"Content-Type", kProtobuf}}).status == 415);
}

TEST_CASE("a long list is streamed, and is the same when indented") {
  TestServer api;
  const std::string text = R"({"[\,:\"" )" + std::string(60'000, 'x');
  for (int i = 0; i < 6; ++i) api.AddMap("m" + std::to_string(i), text);
  const auto respond = [&](const std::string& query) {
    return api.server().Handle(TestContext(), TestServer::MakeRequest("GET " + kMaps + query));
  };
  CHECK(respond("").stream != nullptr);
  CHECK(respond("?limit=1").stream == nullptr);

  const Answer compact = api.Get(kMaps);
  const Answer pretty = api.Get(kMaps + "?pretty=true");
  CHECK(compact.json["items"].as_array().size() == 6);
  CHECK((pretty.json == compact.json));
  CHECK(pretty.text.starts_with("{\n  \"kind\": \"ConfigMapList\",\n"));
}

TEST_CASE("a table has the route's columns, and as much of each object as is asked for") {
  TestServer api;
  api.AddMap("a", "one");
  api.AddMap("b");
  const auto first_row = [&](const std::string& target) {
    return api.Get(target, kTableJson).json["rows"].as_array().at(0);
  };
  const Value table = api.Get(kMaps, kTableJson).json;
  CHECK(table["columnDefinitions"].as_array().at(1)["name"] == "Data");
  CHECK(table["rows"].as_array().at(1)["cells"] == Yaml("[b, 1]"));
  CHECK(first_row(kMaps + "/a")["object"]["kind"] == "PartialObjectMetadata");
  CHECK(first_row(kMaps + "?includeObject=None")["object"].is_null());

  const Value note = first_row(kNotes + "?includeObject=Object");
  CHECK(note["object"]["text"] == "one");
  CHECK(note["cells"] == Value::Array{"a", note["object"]["metadata"]["creationTimestamp"]});

  const std::string line = "DELETE " + kMaps + "?includeObject=All";
  CHECK(api.Send(line, "", {{"Accept", kTableJson}}).status == 400);
  CHECK(api.Get(kMaps + "/a").status == 200);
}

TEST_CASE("metadata can be had without the rest") {
  TestServer api;
  api.AddMap("a");
  const std::string as = "application/json;g=meta.k8s.io;v=v1;as=PartialObjectMetadata";
  const Value object = api.Get(kMaps + "/a", as).json;
  CHECK(object["kind"] == "PartialObjectMetadata");
  CHECK(object["metadata"]["name"] == "a");
  CHECK(object["data"].is_null());
  const Value list = api.Get(kMaps, as + "List").json;
  CHECK(list["kind"] == "PartialObjectMetadataList");
  CHECK(list["items"] == Value::Array{object});
  CHECK(api.Get(kMaps, as).status == 406);
}

TEST_CASE("a view defaults and converts on the way in, and converts on the way out") {
  TestServer api;
  const Answer created = api.Send("POST " + kNotes, R"({"metadata": {"name": "a"}})");
  CHECK(created.json["apiVersion"] == "example.com/v1");
  CHECK(api.Get(kMaps + "/a").json["data"]["text"] == "blank");

  CHECK(api.Send("PUT " + kNotes + "/a", R"({"metadata": {"name": "a"}, "text": "new"})").status ==
        200);
  const Value list = api.Get(kNotes).json;
  CHECK(list["kind"] == "NoteList");
  CHECK(list["items"].as_array().at(0)["text"] == "new");
  CHECK(api.Send("DELETE " + kNotes + "/a").json["kind"] == "Status");
}

TEST_CASE("a deletion that is not over is 202 only with orphanDependents false") {
  TestServer api;
  api.Send("POST " + kMaps, R"({"metadata": {"name": "a", "finalizers": ["example.com/keep"]}})");
  CHECK(api.Send("DELETE " + kMaps + "/a").status == 200);
  CHECK(api.Send("DELETE " + kMaps + "/a?orphanDependents=false").status == 202);
}

}  // namespace
}  // namespace keelson::test
