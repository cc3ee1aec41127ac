// SPDX-License-Identifier: Apache-2.0
//
// What a definition makes the server say: OpenAPI, warnings, tables and its own status.
#include <algorithm>

#include "crd/widgets.h"

namespace keelson::test {
namespace {

TEST_CASE("OpenAPI spells out embedded resources, integers or strings, and selectable fields") {
  Cluster cluster;
  Define(cluster, WidgetCrd(R"({type: object, properties: {color: {type: string},
      port: {x-kubernetes-int-or-string: true},
      parts: {type: array, items: {type: object, x-kubernetes-embedded-resource: true,
                                   x-kubernetes-preserve-unknown-fields: true}}}})",
                            "{selectableFields: [{jsonPath: .spec.color}]}"));
  const Value schemas = cluster.Get("/openapi/v3/apis/example.com/v1")["components"]["schemas"];
  const Value& widget = schemas["com.example.v1.Widget"];
  const Value& spec = widget["properties"]["spec"]["properties"];
  CHECK(spec["port"]["anyOf"] == Yaml("[{type: integer}, {type: string}]"));
  CHECK(spec["parts"]["items"]["required"] == Yaml("[kind, apiVersion]"));
  CHECK(spec["parts"]["items"]["properties"]["metadata"] == widget["properties"]["metadata"]);
  for (const char* name : {"com.example.v1.Widget", "com.example.v1.WidgetList"}) {
    CHECK(schemas[name]["x-kubernetes-selectable-fields"] == Yaml("[{fieldPath: spec.color}]"));
  }
}

TEST_CASE("the server is the manager of what it writes in a definition's status") {
  Cluster cluster;
  Define(cluster, WidgetCrd());
  const Value::Array entries = cluster.Get(kWidgetCrdPath)["metadata"]["managedFields"].as_array();
  const auto own = std::ranges::find_if(
      entries, [](const Value& entry) { return entry["manager"] == "kube-apiserver"; });
  REQUIRE(own != entries.end());
  CHECK((*own)["subresource"] == "status");
  CHECK((*own)["fieldsV1"]["f:status"]["f:conditions"].as_map().size() == 2);
}

TEST_CASE("a namespaced custom kind is only read across namespaces") {
  Cluster cluster;
  Define(cluster, WidgetCrd());
  const std::string all = "/apis/example.com/v1/widgets";
  CHECK(cluster.Get(all).code == 200);
  CHECK(cluster.Post(all, WidgetYaml("{}")).code == 404);
  CHECK(cluster.Delete(all).code == 404);
}

TEST_CASE("a deprecated version names the best served one above it") {
  Cluster cluster;
  Value crd = WidgetCrd();
  for (const char* version : {"{name: v1beta1, deprecated: true, storage: false}",
                              "{name: v2, deprecated: true, storage: false}",
                              "{name: v3, served: false, storage: false}"}) {
    crd.Ensure("spec")
        .Ensure("versions")
        .mutable_array()
        .push_back(WidgetCrd(kAnyFields, version)["spec"]["versions"].as_array()[0]);
  }
  Define(cluster, crd);
  CHECK_THAT(cluster.Get("/apis/example.com/v1beta1/widgets").warnings.at(0),
             test::Contains("example.com/v1beta1 Widget is deprecated; use example.com/v1 Widget"));
  CHECK_THAT(cluster.Get("/apis/example.com/v2/widgets").warnings.at(0),
             test::Contains("is deprecated") && !test::Contains("use"));
}

TEST_CASE("a format that is not enforced is warned of once") {
  const Cluster cluster;
  const Answer created = cluster.Send("POST", kCrdsPath, WidgetCrd(R"({type: object, properties: {
      a: {type: string, format: colour}, b: {type: string, format: date-time},
      c: {type: integer, format: int32}}})"));
  REQUIRE(created.warnings.size() == 1);
  CHECK_THAT(created.warnings[0],
             test::Contains("unrecognized format") && test::Contains("colour"));
  CHECK(cluster.MergePatch(kWidgetCrdPath, "{metadata: {labels: {a: b}}}").warnings.empty());
}

TEST_CASE("a printer column takes unions, strides and filters between fields") {
  Cluster cluster;
  Define(cluster, WidgetCrd(kAnyFields, R"yaml({additionalPrinterColumns: [
      {name: Union, type: string, jsonPath: ".spec['none', 'name']"},
      {name: Stride, type: string, jsonPath: ".spec.parts[::2].tag"},
      {name: Filter, type: string, jsonPath: ".spec.parts[?(@.want == @.have)].tag"},
      {name: Reversed, type: string, jsonPath: ".spec.parts[?(2 < @.have)].tag"}]})yaml"));
  cluster.Create(kWidgetsPath, WidgetYaml(R"({name: w, parts: [{want: 1, have: 0},
      {tag: b, want: 2, have: 2}, {tag: c, have: 3}]})"));
  CHECK(cluster.TableRow(kWidgetsPath) ==
        Yaml("{Name: a, Union: w, Stride: c, Filter: b, Reversed: c}"));
}

}  // namespace
}  // namespace keelson::test
