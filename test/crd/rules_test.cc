// SPDX-License-Identifier: Apache-2.0
//
// What a definition must be like, and what its schema does to objects.
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "crd/widgets.h"

namespace keelson::test {
namespace {

// With "~" for the path of the schema of a widget's spec.
std::string CrdCauses(const Answer& answer) {
  if (answer.code / 100 != 2 && answer.code != 422) return std::to_string(answer.code);
  return absl::StrReplaceAll(absl::StrJoin(answer.Causes(), ", "),
                             {{"spec.validation.openAPIV3Schema.properties[spec]", "~"}});
}

std::string Repeated(const std::string& text, std::size_t count) {
  return absl::StrJoin(std::vector<std::string>(count, text), "");
}

TEST_CASE("a definition's schema must be structural, and its defaults valid") {
  const Cluster cluster;
  const std::pair<std::string, std::string> cases[] = {
      {"{}", "Required ~.type"},
      {"{type: array}", "Required ~.items"},
      {"{$ref: a}", "Forbidden ~.$ref"},
      {"{type: string, pattern: '('}", "Invalid ~.pattern"},
      {"{type: string, pattern: '" + Repeated("[a-z]{1000}", 100) + "'}", "Invalid ~.pattern"},
      {"{type: string, not: {description: a}}", "Forbidden ~.not.description"},
      {"{x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}]}", ""},
      {"{type: object, x-kubernetes-embedded-resource: true}", "Required ~.properties"},
      {"{type: integer, default: a}", "TypeInvalid ~.default"},
      {"{type: object, default: {a: 1}}", "Invalid ~.default"},
      {"{type: array, items: {type: object}, x-kubernetes-list-type: set}",
       "Invalid ~.items.x-kubernetes-map-type"},
      {"{type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [k],"
       " items: {type: object, properties: {k: {type: string}}}}",
       "Required ~.items.properties[k].default"},
  };
  for (const auto& [schema, causes] : cases) {
    INFO(schema);
    CHECK(CrdCauses(cluster.Send("POST", kCrdsPath + std::string("?dryRun=All"),
                                 WidgetCrd(schema))) == causes);
  }
}

TEST_CASE("a definition's versions are validated, and its identity cannot change") {
  Cluster cluster;
  const std::pair<const char*, const char*> cases[] = {
      {"{storage: false}", "Invalid spec.versions, Invalid status.storedVersions"},
      {"{schema: null}", "Required spec.versions[0].schema.openAPIV3Schema"},
      {"{deprecationWarning: a}", "Invalid spec.versions[0].deprecationWarning"},
      {"{selectableFields: [{jsonPath: .spec}]}", "Invalid spec.selectableFields[0].jsonPath"},
      {"{additionalPrinterColumns: [{name: a, type: date, jsonPath: a}]}",
       "Invalid spec.additionalPrinterColumns[0].JSONPath"},
      {"{subresources: {scale: {specReplicasPath: .spec.a}}}",
       "Required spec.subresources.scale.statusReplicasPath"},
  };
  for (const auto& [version, causes] : cases) {
    CHECK(CrdCauses(cluster.Send("POST", kCrdsPath, WidgetCrd(kAnyFields, version))) == causes);
  }
  Define(cluster, WidgetCrd());
  CHECK(CrdCauses(cluster.MergePatch(kWidgetCrdPath, "{spec: {scope: Cluster}}")) ==
        "Invalid spec.scope");
  Value renamed = cluster.Get(kWidgetCrdPath).body;
  renamed.Ensure("spec") = WidgetCrd(kAnyFields, "{name: v2}")["spec"];
  CHECK(CrdCauses(cluster.Put(kWidgetCrdPath, renamed)) == "Invalid status.storedVersions[0]");
}

TEST_CASE("a custom object is held against its schema") {
  Cluster cluster;
  Define(cluster, WidgetCrd(R"({type: object, properties: {
      count: {type: integer, minimum: 1, multipleOf: 3},
      text: {type: string, maxLength: 2, pattern: '^[^A]'},
      costly: {type: string, pattern: '[ab]{1000}c'},
      mode: {type: string, enum: [a]},
      day: {type: string, format: date},
      port: {x-kubernetes-int-or-string: true},
      either: {type: object, additionalProperties: {type: integer},
               oneOf: [{required: [a]}, {required: [b]}]},
      set: {type: array, maxItems: 2, items: {type: string}, x-kubernetes-list-type: set},
      inner: {type: object, x-kubernetes-embedded-resource: true,
              x-kubernetes-preserve-unknown-fields: true}}})"));
  const std::pair<std::string, const char*> cases[] = {
      {"{count: 3, text: éé, mode: a, day: '2024-02-29', port: a, either: {b: 1}, set: [a, b]}",
       ""},
      {"{count: 0}", "Invalid spec.count"},
      {"{count: 4}", "Invalid spec.count"},
      {"{count: a}", "TypeInvalid spec.count"},
      {"{text: abc}", "TooLong spec.text"},
      {"{text: A}", "Invalid spec.text"},
      {"{mode: b}", "NotSupported spec.mode"},
      {"{day: '2023-02-29'}", "TypeInvalid spec.day"},
      {"{port: 1.5}", "TypeInvalid spec.port"},
      {"{either: {}}", "Invalid <nil>, Required spec.either.a"},
      {"{either: {a: 1, b: 1}}", "Invalid <nil>"},
      {"{set: [a, b, a]}", "Duplicate spec.set[2], TooMany spec.set"},
      {"{inner: {kind: A}}", "Required spec.inner.apiVersion"},
      {"{inner: {kind: 1}}", "400"},
      {"{costly: " + std::string(1 << 20, 'a') + "}", "Forbidden <nil>"},
  };
  for (const auto& [spec, causes] : cases) {
    INFO(spec.substr(0, 100));
    CHECK(CrdCauses(cluster.Post(kWidgetsPath + std::string("?dryRun=All"), WidgetYaml(spec))) ==
          causes);
  }
}

TEST_CASE("unknown fields are pruned or refused, and nulls are kept, defaulted or dropped") {
  Cluster cluster;
  Define(cluster, WidgetCrd(R"({type: object, properties: {kept: {type: string, nullable: true},
      filled: {type: string, default: a}, dropped: {type: string}}})"));
  const std::string widget = WidgetYaml("{kept: null, filled: null, dropped: null, other: 1}");
  CHECK(cluster.Post(kWidgetsPath + std::string("?fieldValidation=Strict"), widget).code == 400);
  const Answer created = cluster.Post(kWidgetsPath, widget);
  CHECK(created["spec"] == Yaml("{kept: null, filled: a}"));
  CHECK(created.warnings.size() == 1);
  CHECK(cluster.MergePatch(kWidgetPath, "{spec: {other: 1}}").warnings.size() == 1);
}

TEST_CASE("a new schema defaults old objects on read, and refuses only what a write changes") {
  Cluster cluster;
  Define(cluster, WidgetCrd());
  cluster.Create(kWidgetsPath, WidgetYaml("{size: 9}"));
  Redefine(cluster, WidgetCrd("{type: object, properties: {size: {type: integer, maximum: 5},"
                              " color: {type: string, default: red}}}"));
  CHECK(cluster.Get(kWidgetPath)["spec"] == Yaml("{size: 9, color: red}"));
  CHECK(cluster.MergePatch(kWidgetPath, "{spec: {color: blue}}").code == 200);
  CHECK(CrdCauses(cluster.MergePatch(kWidgetPath, "{spec: {size: 8}}")) == "Invalid spec.size");
}

TEST_CASE("defaults cannot make a small object huge") {
  Cluster cluster;
  Define(cluster, WidgetCrd("{type: array, items: {type: string, default: " +
                            std::string(100'000, 'a') + "}}"));
  const Answer answer =
      cluster.Post(kWidgetsPath, WidgetYaml("[" + Repeated("null,", 50'000) + "a]"));
  CHECK(answer.code == 422);
}

TEST_CASE("printer columns and selectable fields follow their paths") {
  Cluster cluster;
  Define(cluster, WidgetCrd("{type: object, properties: {size: {type: integer}}}", R"({
      selectableFields: [{jsonPath: .spec.size}],
      additionalPrinterColumns: [
        {name: Size, type: integer, jsonPath: .spec.size},
        {name: Mistyped, type: boolean, jsonPath: .spec.size},
        {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type == "Ready")].status'},
        {name: Last, type: string, jsonPath: '.status.conditions[-1].type'},
        {name: Tier, type: string, jsonPath: '.metadata.labels.example\.com/tier'}]})"));
  cluster.Create(kWidgetsPath, WidgetYaml("{size: 3}, status: {conditions: [{type: A, status: x},"
                                          " {type: Ready, status: ok}, {type: Z}]}",
                                          "{name: a, labels: {example.com/tier: web}}"));
  CHECK(cluster.TableRow(kWidgetsPath) ==
        Yaml("{Name: a, Size: 3, Mistyped: null, Ready: ok, Last: Z, Tier: web}"));
  const std::string select = kWidgetsPath + std::string("?fieldSelector=spec.size%3D");
  CHECK(cluster.Get(select + "3")["items"].as_array().size() == 1);
  CHECK(cluster.Get(select + "4")["items"] == Value(Value::Array()));
}

}  // namespace
}  // namespace keelson::test
