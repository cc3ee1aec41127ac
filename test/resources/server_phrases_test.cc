// SPDX-License-Identifier: Apache-2.0
//
// The words of Kubernetes that other projects' tests match on.
#include "crd/widgets.h"

namespace keelson::test {
namespace {

using PhraseCases = std::vector<std::pair<std::string, std::string>>;

void CheckSays(const Answer& answer, const std::string& phrase) {
  CHECK_THAT(answer["message"].as_string(), test::Contains(phrase));
}

TEST_CASE("a custom object is refused in Kubernetes' words") {
  Cluster cluster;
  Define(cluster, WidgetCrd(R"({type: object, properties: {
      i: {type: integer, minimum: 1.5, maximum: 1000000}, f: {type: number, multipleOf: 0.25},
      s: {type: string, minLength: 2, pattern: '^x+$'}, t: {type: string, format: date-time},
      l: {type: array, minItems: 1, items: {type: string}},
      one: {type: object, additionalProperties: {type: string},
            oneOf: [{required: [a]}, {required: [b]}]},
      any: {type: string, anyOf: [{minLength: 3}, {format: ipv4}]},
      rule: {type: string, x-kubernetes-validations: [{rule: "self == 'a'"}]}}})"));
  for (const auto& [spec, phrase] : PhraseCases{
           {"{i: 0}",
            "spec.i: Invalid value: 0: spec.i in body should be greater than or equal to 1"},
           {"{i: 2000000}", "spec.i in body should be less than or equal to 1000000"},
           {"{i: a}",
            R"(Invalid value: "string": spec.i in body must be of type integer: "string")"},
           {"{i: a}", "the object was invalid; correct the existing errors to complete validation"},
           {"{f: 0.3}", "spec.f in body should be a multiple of 0.25"},
           {"{s: x}", "spec.s in body should be at least 2 chars long"},
           {"{s: ab}", "spec.s in body should match '^x+$'"},
           {"{t: a}", R"(spec.t in body must be of type date-time: "a")"},
           {"{l: []}", "spec.l in body should have at least 1 items"},
           {"{one: {}}",
            R"("spec.one" must validate one and only one schema (oneOf). Found none valid)"},
           {"{one: {a: a, b: b}}", "Found 2 valid alternatives"},
           {"{any: a}", "spec.any in body must be of type ipv4"},
           {"{rule: b}", R"(spec.rule: Invalid value: "string": failed rule: self == 'a')"}}) {
    CheckSays(cluster.Post(kWidgetsPath, WidgetYaml(spec)), phrase);
  }
  CHECK(cluster.Post(kWidgetsPath, WidgetYaml("{i: 1}")).code == 201);
  const Answer misplaced =
      cluster.Post(kWidgetsPath, "{apiVersion: example.com/v2, kind: Widget, spec: {}}");
  CHECK(misplaced.warnings.size() == 1);
  CheckSays(misplaced, "(example.com/v2) does not match the expected API version (example.com/v1)");
  CheckSays(cluster.Get(std::string(kWidgetsPath) + "?fieldSelector=a=b"),
            "field label not supported: a");
}

TEST_CASE("a list's items are reported before its length, and a pattern before an enum") {
  Cluster cluster;
  Define(cluster, WidgetCrd(R"({type: object, properties: {
      l: {type: array, maxItems: 1, items: {type: string, minLength: 2}},
      e: {type: string, enum: [a], pattern: '^a'}}})"));
  CheckSays(cluster.Post(kWidgetsPath, WidgetYaml("{l: [aa, b]}")),
            "spec.l[1] in body should be at least 2 chars long, spec.l: Too many");
  CheckSays(cluster.Post(kWidgetsPath, WidgetYaml("{e: b}")),
            "should match '^a', spec.e: Unsupported value");
}

TEST_CASE("a definition is refused in Kubernetes' words") {
  const Cluster cluster;
  for (const auto& [schema, phrase] :
       PhraseCases{{"{}", "must not be empty for specified object fields"},
                   {"{type: array, items: {}}", "must not be empty for specified array items"},
                   {"{type: string, not: {type: string}}", "must be empty to be structural"},
                   {"{type: string, pattern: '('}", "must be a valid regular expression"},
                   {"{type: integer, minimum: 2, default: 1}",
                    "default: Invalid value: 1:  in body should be"},
                   {"{type: string, x-kubernetes-list-type: set}",
                    "must be array if x-kubernetes-list-type is specified"}}) {
    CheckSays(cluster.Send("POST", kCrdsPath, WidgetCrd(schema)), phrase);
  }
}

TEST_CASE("a request that no kind could take is refused in Kubernetes' words") {
  const Cluster cluster;
  const std::string maps = "/api/v1/namespaces/default/configmaps";
  cluster.Create(maps, "{metadata: {name: a}}");
  CheckSays(
      cluster.Post(maps + "?fieldValidation=Strict", "{b: 1}"),
      R"(ConfigMap in version "v1" cannot be handled as a ConfigMap: strict decoding error: unknown field "b")");
  CheckSays(cluster.Post(maps, "{data: {b: 1}}"),
            "json: cannot unmarshal number into Go struct field ConfigMap.data of type string, at "
            "data.b");
  CheckSays(cluster.MergePatch(maps + "/a", "{metadata: {labels: []}}"),
            "into Go struct field ObjectMeta.metadata.labels of type map[string]string");
  CheckSays(cluster.Put(maps + "/a", Yaml("{metadata: {name: b}}")),
            "the name of the object (b) does not match the name on the URL (a)");
  CheckSays(cluster.Delete(maps + "/a", "{preconditions: {uid: u}}"),
            "The object might have been deleted and then recreated");
  CheckSays(cluster.Get(maps + "?fieldSelector=a=b"), R"("a" is not a known field selector)");
  CheckSays(cluster.Send("PATCH", maps + "/a", Yaml("[{op: remove, path: /b}]"),
                         "application/json-patch+json"),
            "the server rejected our request due to an error in our request");
  CheckSays(
      cluster.Send(
          "PATCH", maps + "/a?fieldManager=m",
          Yaml("{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}, b: 1}"),
          "application/apply-patch+yaml"),
      "failed to create typed patch object (default/a; /v1, Kind=ConfigMap): .b: field not "
      "declared in schema");
}

}  // namespace
}  // namespace keelson::test
