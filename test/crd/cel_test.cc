// SPDX-License-Identifier: Apache-2.0
//
// The CEL rules of a definition.
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "crd/widgets.h"
#include "keelson/storage/memory.h"

namespace keelson::test {
namespace {

// `schema` has "RULES" where the keyword goes.
Value CrdWithRules(const std::string& schema, const std::string& version = "{}") {
  return WidgetCrd(absl::StrReplaceAll(schema, {{"RULES", "x-kubernetes-validations"}}), version);
}

// With "~" for the schema of a widget's spec, and "#" for its rules.
std::string RuleCauses(const Answer& answer) {
  return absl::StrReplaceAll(absl::StrJoin(answer.Causes(), ", "),
                             {{"spec.validation.openAPIV3Schema.properties[spec]", "~"},
                              {"spec.validation.openAPIV3Schema", "schema"},
                              {".x-kubernetes-validations", "#"}});
}

std::string Said(const Answer& answer) { return answer["message"].as_string(); }

TEST_CASE("a definition's rules must be well formed, compile and be affordable") {
  const Cluster cluster;
  const std::pair<std::string, std::string> cases[] = {
      {"{type: integer, RULES: [{rule: 'self > 0'}]}", ""},
      {"{type: integer, RULES: [{rule: ' '}]}", "Required ~#[0].rule"},
      {"{type: integer, RULES: [{rule: 'self + 1'}]}", "Invalid ~#[0].rule"},
      {"{type: integer, RULES: [{rule: 'true', messageExpression: self}]}",
       "Invalid ~#[0].messageExpression"},
      {R"({type: integer, RULES: [{rule: 'true', message: "a\nb"}]})", "Invalid ~#[0].message"},
      {"{type: integer, RULES: [{rule: 'true', reason: Why}]}", "NotSupported ~#[0].reason"},
      {"{type: object, RULES: [{rule: 'true', fieldPath: .a}]}", "Invalid ~#[0].fieldPath"},
      {"{type: integer, RULES: [{rule: 'true', optionalOldSelf: true}]}",
       "Invalid ~#[0].optionalOldSelf"},
      {"{type: integer, default: 0, RULES: [{rule: 'self > 0'}]}", "Invalid ~.default"},
      {"{type: array, items: {type: integer, RULES: [{rule: self == oldSelf}]}}",
       "Invalid ~.items#[0].rule"},
      {"{type: array, maxItems: 30, items: {type: string, RULES: [{rule: "
       "\"self.contains('a')\"}]}}",
       ""},
      {"{type: array, maxItems: 40, items: {type: string, RULES: [{rule: "
       "\"self.contains('a')\"}]}}",
       "Forbidden ~.items#[0].rule"},
      {"{type: array, items: {type: string, RULES: [{rule: \"self.contains('a')\"}]}}",
       "Forbidden schema, Forbidden ~.items#[0].rule"},
  };
  for (const auto& [schema, causes] : cases) {
    INFO(schema);
    const Answer answer =
        cluster.Send("POST", kCrdsPath + std::string("?dryRun=All"), CrdWithRules(schema));
    CHECK(RuleCauses(answer) == causes);
    CHECK(answer.warnings.empty());
  }
}

TEST_CASE("a rule chooses its message, its reason and the field to blame") {
  Cluster cluster;
  Define(cluster, CrdWithRules(R"({type: object, required: [size], properties: {
      size: {type: integer}, why: {type: string, maxLength: 9},
      limits: {type: object, additionalProperties: {type: integer}}}, RULES: [
      {rule: self.size != 1},
      {rule: self.size != 2, message: not two, messageExpression: "'because ' + self.why"},
      {rule: self.size != 3, reason: FieldValueRequired, fieldPath: ".limits['a.b']"},
      {rule: "self.size != 4 || self.why == ''"}]})"));
  const auto post = [&](const std::string& spec) {
    return cluster.Post(kWidgetsPath, WidgetYaml(spec));
  };

  CHECK_THAT(Said(post("{size: 1}")), test::Contains("failed rule: self.size != 1"));
  CHECK_THAT(Said(post("{size: 2, why: so}")), test::Contains("because so"));
  CHECK_THAT(Said(post("{size: 2}")), test::Contains("not two"));
  CHECK(RuleCauses(post("{size: 3}")) == "Required spec.limits[a.b]");
  CHECK_THAT(Said(post("{size: 4}")), test::Contains("no such key: why evaluating rule"));
  CHECK(RuleCauses(post("{}")) == "Invalid <nil>, Required spec.size");
  CHECK(post("{size: 5}").code == 201);
}

TEST_CASE("a transition rule meets the old value of the same key, through every subresource") {
  Cluster cluster;
  Define(cluster, CrdWithRules(R"({type: object, properties: {
      replicas: {type: integer, RULES: [{rule: 'self >= oldSelf.orValue(1)', optionalOldSelf: true}]},
      ports: {type: array, maxItems: 9, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [k],
              items: {type: object, required: [k], properties: {k: {type: string},
                      v: {type: integer, RULES: [{rule: self == oldSelf}]}}}}}})",
                               "{subresources: {scale: {specReplicasPath: .spec.replicas, "
                               "statusReplicasPath: .status.replicas}}}"));

  CHECK(RuleCauses(cluster.Post(kWidgetsPath, WidgetYaml("{replicas: 0}"))) ==
        "Invalid spec.replicas");
  cluster.Create(kWidgetsPath, WidgetYaml("{replicas: 2, ports: [{k: a, v: 1}, {k: b, v: 2}]}"));
  CHECK(cluster.MergePatch(kWidgetPath, "{spec: {ports: [{k: c, v: 3}, {k: b, v: 2}]}}").code ==
        200);
  CHECK(RuleCauses(cluster.MergePatch(kWidgetPath, "{spec: {ports: [{k: b, v: 3}]}}")) ==
        "Invalid spec.ports[0].v");
  CHECK(RuleCauses(cluster.MergePatch(kWidgetPath + std::string("/scale"),
                                      "{spec: {replicas: 1}}")) == "Invalid spec.replicas");
}

TEST_CASE("a value that an update leaves alone is excused from a newer rule, with a warning") {
  const std::string schema = R"({type: object, properties: {other: {type: integer},
      sizes: {type: array, maxItems: 9, items: {type: integer, RULES: [{rule: self < LIMIT}]}}}})";
  Cluster cluster;
  Define(cluster, CrdWithRules(absl::StrReplaceAll(schema, {{"LIMIT", "99"}})));
  cluster.Create(kWidgetsPath, WidgetYaml("{sizes: [9]}"));
  Redefine(cluster, CrdWithRules(absl::StrReplaceAll(schema, {{"LIMIT", "5"}})));

  const Answer excused = cluster.MergePatch(kWidgetPath, "{spec: {other: 1}}");
  CHECK(excused.code == 200);
  CHECK_THAT(absl::StrJoin(excused.warnings, ""), test::Contains("failed rule: self < 5"));
  CHECK(RuleCauses(cluster.MergePatch(kWidgetPath, "{spec: {sizes: [9, 1]}}")) ==
        "Invalid spec.sizes[0]");
}

TEST_CASE("a stored rule that does not compile fails writes by name, and hides nothing") {
  const std::shared_ptr<Storage> storage = MakeMemoryStorage();
  {
    Cluster before({.server = {.storage = storage}});
    Define(before,
           CrdWithRules(
               "{type: object, properties: {a: {type: integer}}, RULES: [{rule: self.a > 0}]}"));
    before.Create(kWidgetsPath, WidgetYaml("{a: 1}", "{name: a, finalizers: [example.com/hold]}"));
  }
  const std::string key =
      "/registry/apiextensions.k8s.io/customresourcedefinitions/widgets.example.com";
  const RecordPtr stored = Ok(storage->Get(TestContext(), key));
  REQUIRE_OK(storage->Put(TestContext(), key,
                          absl::StrReplaceAll(stored->value, {{"self.a", "self.typo"}}),
                          {.expected = stored->modified}));

  Cluster cluster({.server = {.storage = storage}});
  CHECK(cluster.Get(kWidgetPath)["spec"]["a"] == 1);
  CHECK_THAT(Said(cluster.MergePatch(kWidgetPath, "{spec: {a: 2}}")),
             test::Contains("self.typo > 0") && test::Contains("undefined field 'typo'"));
  CHECK(cluster.MergePatch(kWidgetCrdPath, "{metadata: {labels: {a: b}}}").code == 200);
  CHECK(cluster.Delete(kWidgetPath).code == 200);
  CHECK(cluster.MergePatch(kWidgetPath, "{metadata: {finalizers: null}}").code == 200);
  CHECK(cluster.Get(kWidgetPath).code == 404);
}

}  // namespace
}  // namespace keelson::test
