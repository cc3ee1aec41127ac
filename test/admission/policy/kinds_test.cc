// SPDX-License-Identifier: Apache-2.0
#include "admission/policy/support.h"
#include "keelson/api/admissionregistration/v1/types.pb.h"
#include "keelson/testing/env.h"
#include "support/rule_cases.h"

namespace keelson::test {
namespace {

using test::Contains;

TEST_CASE("a policy is validated, and its expressions are compiled, when it is written") {
  const Cluster cluster;
  const auto with = [](const std::string& fields) {
    return PolicySpec("validations: [{expression: 'true'}], " + fields);
  };
  const auto validation = [](const std::string& fields) {
    return PolicySpec("validations: [{" + fields + "}]");
  };
  const std::string bad_expression = "Invalid spec.validations[0].expression";
  CheckCreates(
      cluster, kPolicies,
      {{"spec: {}",
        {"Required spec.matchConstraints", "Required spec.validations",
         "Required spec.auditAnnotations"}},
       {validation("expression: '1 +'"), {bad_expression}},
       {validation("expression: object.x"), {bad_expression}},
       {validation("expression: 'params == null'"), {bad_expression}},
       {validation("expression: 'request.nothing == 1'"), {bad_expression}},
       {validation("expression: 'true', message: \"a\\nb\", reason: Gone, messageExpression: "
                   "\"authorizer.path('/').check('get').reason()\""),
        {"Invalid spec.validations[0].message", "NotSupported spec.validations[0].reason",
         "Invalid spec.validations[0].messageExpression"}},
       {with("variables: [{name: in, expression: variables.b}, {name: b, expression: '1'}, {name: "
             "c, "
             "expression: \"variables.b + 'text'\"}]"),
        {"Invalid spec.variables[0].name", "Invalid spec.variables[0].expression",
         "Invalid spec.variables[2].expression"}},
       {with("auditAnnotations: [{key: a, valueExpression: 'null'}, {key: a, valueExpression: "
             "'1'}]"),
        {"Duplicate spec.auditAnnotations[1].key",
         "Invalid spec.auditAnnotations[1].valueExpression"}},
       {with("paramKind: {apiVersion: a/b/c}, failurePolicy: Maybe"),
        {"Invalid spec.paramKind.apiVersion", "Required spec.paramKind.kind",
         "NotSupported spec.failurePolicy"}}});
}

TEST_CASE("a binding needs a policy's name, actions that agree, and one way to its parameters") {
  const Cluster cluster;
  CheckCreates(cluster, kBindings,
               {{"spec: {}", {"Required spec.policyName", "Required spec.validationActions"}},
                {"spec: {policyName: p, validationActions: [Deny, Warn]}",
                 {"Invalid spec.validationActions"}},
                {"spec: {policyName: p, " + kDeny + ", paramRef: {name: a, selector: {}}}",
                 {"Forbidden spec.paramRef.name", "Forbidden spec.paramRef.selector",
                  "Required spec.paramRef.parameterNotFoundAction"}},
                {"spec: {policyName: p, " + kDeny + ", matchResources: {matchPolicy: Near}}",
                 {"NotSupported spec.matchResources.matchPolicy"}}});
}

TEST_CASE("the controllers report how each generation of a policy fits the types that it names") {
  using admissionregistration::v1::ValidatingAdmissionPolicy;
  const testing::Env env;
  const auto warnings_of = [&](std::int64_t generation, const std::string& validations) {
    env.Apply(
        "{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, "
        "metadata: {name: p}, " +
        PolicySpec("paramKind: {apiVersion: example.com/v1, kind: Limit}, validations: [" +
                   validations + "]") +
        "}");
    const auto is_checked = [generation](const ValidatingAdmissionPolicy& policy) {
      return policy.status().observed_generation() == generation;
    };
    const auto checked = Ok(env.Await<ValidatingAdmissionPolicy>({.name = "p"}, is_checked));
    return checked.status().type_checking().expression_warnings();
  };
  env.Apply(kLimitDefinition);
  const auto warnings = warnings_of(
      1,
      "{expression: 'size(object.data) < params.max && size(params.metadata.labels) > 0'}, "
      "{expression: 'object.replicas > 1', messageExpression: 'string(params.min)'}");
  REQUIRE(warnings.size() == 2);
  CHECK(warnings[0].field_ref() == "spec.validations[1].expression");
  CHECK_THAT(warnings[0].warning(), Contains("Kind=ConfigMap") && Contains("'replicas'"));
  CHECK(warnings[1].field_ref() == "spec.validations[1].messageExpression");
  CHECK(warnings_of(2, "{expression: 'has(object.data)'}").empty());
}

}  // namespace
}  // namespace keelson::test
