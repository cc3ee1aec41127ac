// SPDX-License-Identifier: Apache-2.0
#include <string>

#include "apiserver/fixture.h"
#include "keelson/api/autoscaling/v1/types.pb.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/meta/v1/discovery.pb.h"
#include "support/check.h"

namespace keelson::test {
namespace {

const std::string kAggregated =
    "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";

// Pods that can be read, and that have a scale.
void AddPodRoutes(TestServer& api) {
  rest::Route scale = Computed::Route(KindOf<autoscaling::v1::Scale>());
  scale.body = std::exchange(scale.resource, KindOf<core::v1::Pod>());
  scale.subresource = "scale";
  REQUIRE_OK(api.server().AddRoutes({scale, Computed::Route(KindOf<core::v1::Pod>())}));
}

// Appends each reference below `value` that `schemas` does not define.
void FindDanglingReferences(const Value& value, const Value& schemas, std::string& dangling) {
  const std::string& reference = value["$ref"].as_string();
  if (!reference.empty() && !schemas[reference.substr(reference.rfind('/') + 1)].is_map()) {
    dangling += reference;
  }
  for (const auto& member : value.as_map())
    FindDanglingReferences(member.second, schemas, dangling);
  for (const Value& item : value.as_array()) FindDanglingReferences(item, schemas, dangling);
}

TEST_CASE("discovery lists versions, groups, resources and subresources") {
  TestServer api;
  AddPodRoutes(api);
  CHECK(api.Get("/version").json["gitVersion"] == "v1.34.3+keelson");
  CHECK(api.Get("/").json["paths"].as_array().at(1) == "/api/v1");
  CHECK(api.Get("/api/").json["versions"] == Yaml("[v1]"));
  CHECK(api.Get("/apis").json["groups"] == Yaml(R"(
      - name: example.com
        preferredVersion: &v1 {groupVersion: example.com/v1, version: v1}
        versions: [*v1])"));
  CHECK(api.Get("/api/v1").json["resources"] == Yaml(R"(
      - {name: configmaps, singularName: configmap, namespaced: true, kind: ConfigMap,
         shortNames: [cm],
         verbs: [create, delete, deletecollection, get, list, patch, update, watch]}
      - {name: pods, singularName: pod, namespaced: true, kind: Pod, shortNames: [po],
         categories: [all], verbs: [get]}
      - {name: pods/scale, singularName: "", namespaced: true, group: autoscaling, version: v1,
         kind: Scale, verbs: [get]})"));

  const Object binary = Ok(Decode(api.Get("/api/v1", kProtobuf).text, Format::kProtobuf,
                                  KindOf<meta::v1::APIResourceList>()));
  CHECK(binary.As<meta::v1::APIResourceList>().resources_size() == 3);
  CHECK(api.Send("POST /api/v1").status == 405);
}

TEST_CASE("aggregated discovery has an ETag that changes with the routes") {
  TestServer api;
  const Answer first = api.Get("/api", kAggregated + ",application/json");
  CHECK(first.headers.Get("Content-Type") == kAggregated);
  const http::Headers again = {{"Accept", kAggregated},
                               {"If-None-Match", std::string(first.headers.Get("ETag"))}};
  CHECK(api.Send("GET /api", "", again).status == 304);

  AddPodRoutes(api);
  const Value core = api.Send("GET /api", "", again).json["items"].as_array().at(0);
  CHECK(core["versions"].as_array().at(0)["resources"].as_array().at(1) == Yaml(R"(
      resource: pods
      singularResource: pod
      responseKind: {group: "", version: "", kind: Pod}
      scope: Namespaced
      shortNames: [po]
      categories: [all]
      verbs: [get]
      subresources:
      - {subresource: scale, responseKind: {group: autoscaling, version: v1, kind: Scale},
         verbs: [get]})"));
  CHECK(api.Get("/apis", kAggregated).json["items"].as_array().at(0)["metadata"]["name"] ==
        "example.com");
}

TEST_CASE("the OpenAPI index gives URLs that change only with their own group version") {
  TestServer api;
  const auto url = [&](const std::string& name) {
    return api.Get("/openapi/v3").json["paths"][name]["serverRelativeURL"].as_string();
  };
  const std::string core = url("api/v1");
  const std::string example = url("apis/example.com/v1");
  CHECK(api.Get(core).json["openapi"] == "3.0.0");
  AddPodRoutes(api);
  CHECK(url("apis/example.com/v1") == example);
  CHECK(api.Get(core).headers.Get("Location") == url("api/v1"));
  CHECK(api.Get("/openapi/v3/apis/none/v1").status == 404);
}

TEST_CASE("OpenAPI has Kubernetes' names and extensions, and no dangling reference") {
  TestServer api;
  AddPodRoutes(api);
  const Value document = api.Get("/openapi/v3/api/v1").json;
  const Value& schemas = document["components"]["schemas"];
  std::string dangling;
  FindDanglingReferences(document, schemas, dangling);
  CHECK(dangling.empty());

  CHECK(schemas["io.k8s.api.core.v1.Pod"]["x-kubernetes-group-version-kind"] ==
        Yaml(R"([{group: "", version: v1, kind: Pod}])"));
  CHECK(schemas["io.k8s.api.core.v1.PodSpec"]["properties"]["containers"] == Yaml(R"(
      type: array
      items: {$ref: "#/components/schemas/io.k8s.api.core.v1.Container"}
      x-kubernetes-list-type: map
      x-kubernetes-list-map-keys: [name]
      x-kubernetes-patch-strategy: merge
      x-kubernetes-patch-merge-key: name)"));
  CHECK(schemas["io.k8s.api.core.v1.ContainerPort"]["required"] == Yaml("[containerPort]"));
  CHECK(schemas["io.k8s.apimachinery.pkg.api.resource.Quantity"] ==
        Yaml("oneOf: [{type: string}, {type: number}]"));

  const Value& patch =
      document["paths"]["/api/v1/namespaces/{namespace}/configmaps/{name}"]["patch"];
  CHECK(patch["operationId"] == "patchCoreV1NamespacedConfigMap");
  CHECK(patch["parameters"].as_array().at(2)["name"] == "fieldValidation");
  CHECK(patch["requestBody"]["content"]["application/strategic-merge-patch+json"].is_map());
  CHECK(document["paths"]["/api/v1/namespaces/{namespace}/pods/{name}"]["patch"].is_null());
}

TEST_CASE("a route can bring its own OpenAPI schema") {
  TestServer api;
  rest::Route route = Computed::Route(ExampleKind("Clock", "clocks"));
  route.openapi_schema = Yaml("properties: {hour: {type: integer, maximum: 23}}");
  REQUIRE_OK(api.server().AddRoutes({route}));
  const Value document = api.Get("/openapi/v3/apis/example.com/v1").json;
  const Value& schemas = document["components"]["schemas"];
  CHECK(schemas["com.example.v1.Clock"]["properties"]["hour"]["maximum"] == 23);
  CHECK(schemas["com.example.v1.Clock"]["properties"]["metadata"].is_map());
  CHECK(schemas["com.example.v1.Note"]["x-kubernetes-preserve-unknown-fields"] == true);
  const Value& notes =
      document["paths"]["/apis/example.com/v1/namespaces/{namespace}/notes/{name}"];
  CHECK(notes["patch"]["requestBody"]["content"].as_map().size() == 3);
}

}  // namespace
}  // namespace keelson::test
