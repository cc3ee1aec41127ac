// SPDX-License-Identifier: Apache-2.0
//
// What becomes of stored custom objects when their schema is tightened.
#include "crd/widgets.h"

namespace keelson::test {
namespace {

// Stores `before` as `spec.it` under no rules, and gives the code of an update to `after` once
// `schema` describes it.
int CodeOfUpdate(const std::string& schema, const std::string& before, const std::string& after) {
  Cluster cluster;
  Define(cluster, WidgetCrd());
  cluster.Create(kWidgetsPath, WidgetYaml("{it: " + before + "}"));
  Redefine(cluster,
           WidgetCrd("{type: object, properties: {other: {type: integer}, it: " + schema + "}}"));
  return cluster.MergePatch(kWidgetPath, "{spec: {other: 1, it: " + after + "}}").code;
}

TEST_CASE("a map list that is only reordered may go on breaking its schema") {
  const std::string rule =
      GENERATE("maxItems: 1", "x-kubernetes-validations: [{rule: 'size(self) < 2'}]");
  const std::string schema = "{type: array, " + rule + R"(, x-kubernetes-list-type: map,
      x-kubernetes-list-map-keys: [k], items: {type: object, required: [k],
        properties: {k: {type: string}, v: {type: integer}}}})";
  CHECK(CodeOfUpdate(schema, "[{k: a}, {k: b}]", "[{k: b}, {k: a}]") == 200);
  CHECK(CodeOfUpdate(schema, "[{k: a}, {k: b}]", "[{k: b}, {k: c}]") == 422);
  CHECK(CodeOfUpdate(schema, "[{k: a}, {k: b}]", "[{k: b}, {k: a, v: 1}]") == 422);
}

TEST_CASE("a set that is reordered has changed") {
  const std::string schema =
      "{type: array, maxItems: 1, x-kubernetes-list-type: set, items: {type: string}}";
  CHECK(CodeOfUpdate(schema, "[a, b]", "[a, b]") == 200);
  CHECK(CodeOfUpdate(schema, "[a, b]", "[b, a]") == 422);
}

TEST_CASE("a map with a member that its schema does not describe is not excused") {
  const std::string rule =
      GENERATE("required: [a]", "x-kubernetes-validations: [{rule: 'has(self.a)'}]");
  const std::string schema = "{type: object, " + rule + R"(,
      x-kubernetes-preserve-unknown-fields: true, properties: {a: {type: string}, b: {type: string}}})";
  CHECK(CodeOfUpdate(schema, "{b: x}", "{b: x}") == 200);
  CHECK(CodeOfUpdate(schema, "{c: x}", "{c: x}") == 422);
}

TEST_CASE("a whole object is not excused from the rules at its root") {
  Cluster cluster;
  Value crd = WidgetCrd();
  Define(cluster, crd);
  cluster.Create(kWidgetsPath, WidgetYaml("{}"));
  crd.Ensure("spec")
      .Ensure("versions")
      .mutable_array()[0]
      .Ensure("schema")
      .Ensure("openAPIV3Schema")
      .Ensure("required") = Value::Array{"status"};
  Redefine(cluster, crd);
  CHECK(cluster.MergePatch(kWidgetPath, "{metadata: {labels: {a: b}}}").code == 422);
  CHECK(cluster.MergePatch(kWidgetPath, "{status: {}}").code == 200);
}

}  // namespace
}  // namespace keelson::test
