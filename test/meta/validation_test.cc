// SPDX-License-Identifier: Apache-2.0
#include "keelson/meta/validation.h"

#include <tuple>

#include "absl/strings/str_join.h"
#include "google/protobuf/text_format.h"
#include "support/check.h"

namespace keelson::test {
namespace {

template <typename Message>
Message FromText(const std::string& text) {
  Message message;
  REQUIRE(google::protobuf::TextFormat::ParseFromString(text, &message));
  return message;
}

// As in "name:Required labels:Invalid".
std::string Causes(const FieldErrors& errors) {
  return absl::StrJoin(errors, " ", [](std::string* out, const FieldError& error) {
    out->append(error.field).append(":").append(error.reason().substr(sizeof "FieldValue" - 1));
  });
}

std::string MetadataCauses(const std::string& text, const ObjectMetaRules& rules) {
  FieldErrors errors;
  ValidateObjectMeta(FromText<meta::v1::ObjectMeta>(text), rules, {}, errors);
  return Causes(errors);
}

TEST_CASE("each name rule finds as many problems as kube-apiserver does") {
  const std::string longest(63, 'a');
  const std::tuple<NameRule, std::string, int> cases[] = {
      {CheckDnsLabel, "1-a", 0},
      {CheckDnsLabel, longest, 0},
      {CheckDnsLabel, longest + "-", 2},
      {CheckDnsLabel, "a.b", 1},
      {CheckDnsLabel, "", 1},
      {CheckDnsLabel, "é", 1},
      {CheckDns1035Label, "a-1", 0},
      {CheckDns1035Label, "1-a", 1},
      {CheckDns1035Label, "", 1},
      {CheckDnsSubdomain, longest + "a.b", 0},
      {CheckDnsSubdomain, std::string(254, 'a'), 1},
      {CheckDnsSubdomain, "a..b", 1},
      {CheckDnsSubdomain, "a-.b", 1},
      {CheckDnsSubdomain, "A", 1},
      {CheckQualifiedName, "a.io/B_c", 0},
      {CheckQualifiedName, "/a", 1},
      {CheckQualifiedName, "a/", 2},
      {CheckQualifiedName, "a/b/c", 1},
      {CheckQualifiedName, "A/b", 1},
      {CheckQualifiedName, longest + "a", 1},
      {CheckLabelValue, "", 0},
      {CheckLabelValue, "A_b.c", 0},
      {CheckLabelValue, "a\n", 1},
      {CheckPathSegmentName, "system:A b", 0},
      {CheckPathSegmentName, "..", 1},
      {CheckPathSegmentName, "a/%", 2},
  };
  for (const auto& [rule, name, count] : cases) {
    CAPTURE(name);
    const NameProblems problems = rule(name);
    CHECK(problems.end() - problems.begin() == count);
  }
}

TEST_CASE("bad metadata gets the fields and reasons of kube-apiserver") {
  const std::string owner = "owner_references {api_version: 'v1' name: 'a' uid: '1' ";
  const std::pair<std::string, const char*> cases[] = {
      {"generate_name: 'web-' finalizers: 'plain' annotations {key: 'A.b/C'}", ""},
      {"generate_name: 'a.'", "generateName:Invalid"},
      {"generate_name: '-'", "generateName:Invalid"},
      {"generation: -1", "generation:Invalid"},
      {"labels {key: '-' value: '-'}", "labels:Invalid labels:Invalid"},
      {"annotations {key: '- '}", "annotations:Invalid"},
      {"annotations {key: 'a' value: '" + std::string(262143, 'x') + "'}", ""},
      {"annotations {key: 'a' value: '" + std::string(262144, 'x') + "'}", "annotations:TooLong"},
      {"owner_references {api_version: 'a/b/c'}",
       "ownerReferences.apiVersion:Invalid ownerReferences.kind:Invalid "
       "ownerReferences.name:Invalid ownerReferences.uid:Invalid"},
      {owner + "kind: 'Event'}", "ownerReferences:Invalid"},
      {owner + "kind: 'A' controller: true}" + owner + "kind: 'B'}", ""},
      {owner + "kind: 'A' controller: true}" + owner + "kind: 'B' controller: true}",
       "ownerReferences:Invalid"},
      {"finalizers: 'a b'", "finalizers:Invalid"},
      {"finalizers: ['orphan', 'foregroundDeletion']", "finalizers:Invalid"},
      {"managed_fields {fields_type: 'x'}",
       "managedFields[0].operation:Invalid managedFields[0].fieldsType:Invalid"},
      {"managed_fields {operation: 'Apply' manager: '" + std::string(128, 'x') +
           "\\001' subresource: '" + std::string(257, 's') + "'}",
       "managedFields[0].manager:TooLong managedFields[0].manager:Invalid "
       "managedFields[0].subresource:TooLong"},
  };
  for (const auto& [text, causes] : cases) {
    CAPTURE(text.substr(0, 200));
    CHECK(MetadataCauses("name: 'a' namespace: 'b' " + text, {}) == causes);
  }
}

TEST_CASE("a kind's rules decide its scope, names and finalizers") {
  const NameRule anything = [](std::string_view) { return NameProblems(); };
  CHECK(MetadataCauses("", {}) == "name:Required namespace:Required");
  CHECK(MetadataCauses("name: 'a/b' namespace: 'a.b'", {}) == "name:Invalid namespace:Invalid");
  CHECK(MetadataCauses("name: 'a' namespace: 'b'", {.namespaced = false}) == "namespace:Forbidden");
  CHECK(MetadataCauses("name: 'A:b'", {.namespaced = false, .name = anything}).empty());
  CHECK(MetadataCauses("name: 'a/b'", {.namespaced = false, .name = anything}) == "name:Invalid");
  CHECK(MetadataCauses("name: 'a' finalizers: ['a/b', 'orphan', 'plain']",
                       {.namespaced = false, .qualified_finalizers = true}) ==
        "finalizers[2]:Invalid");
}

TEST_CASE("an update cannot change identity, or add a finalizer during deletion") {
  const std::string deleting = "deletion_timestamp {seconds: 5} ";
  const std::tuple<std::string, std::string, const char*> cases[] = {
      {"generation: 1", "generation: 2 finalizers: 'a/b' creation_timestamp {}", ""},
      {"generation: 2", "generation: 1", "generation:Invalid"},
      {"", "name: 'a' namespace: 'b' uid: 'c' creation_timestamp {seconds: 0}",
       "name:Invalid namespace:Invalid uid:Invalid creationTimestamp:Invalid"},
      {deleting, "deletion_grace_period_seconds: 0",
       "deletionTimestamp:Invalid deletionGracePeriodSeconds:Invalid"},
      {deleting + "finalizers: ['a/b', 'c/d']", deleting + "finalizers: 'c/d'", ""},
      {deleting + "finalizers: 'a/b'", deleting + "finalizers: 'c/d'", "finalizers:Forbidden"},
  };
  for (const auto& [old, now, causes] : cases) {
    CAPTURE(old, now);
    FieldErrors errors;
    ValidateObjectMetaUpdate(FromText<meta::v1::ObjectMeta>(now),
                             FromText<meta::v1::ObjectMeta>(old), {}, errors);
    CHECK(Causes(errors) == causes);
  }
}

TEST_CASE("a bad selector message is refused field by field") {
  FieldErrors errors;
  ValidateLabelSelector(FromText<meta::v1::LabelSelector>(
                            "match_labels {key: '-'} match_expressions {key: '-' operator: 'In'} "
                            "match_expressions {key: 'a' operator: 'Exists' values: '-'} "
                            "match_expressions {key: 'a' operator: 'x'}"),
                        {}, errors);
  CHECK(Causes(errors) ==
        "matchLabels:Invalid matchExpressions[0].values:Required matchExpressions[0].key:Invalid "
        "matchExpressions[1].values:Forbidden matchExpressions[1].values[0]:Invalid "
        "matchExpressions[2].operator:Invalid");
}

TEST_CASE("bad conditions are refused field by field") {
  google::protobuf::RepeatedPtrField<meta::v1::Condition> conditions;
  for (const char* text :
       {"type: 'a' status: 'True' reason: 'A_b,c:d' last_transition_time {seconds: 1}",
        "type: 'a' status: 'x' reason: 'a:' last_transition_time {seconds: 1}",
        "type: '-' status: 'False' observed_generation: -1"}) {
    *conditions.Add() = FromText<meta::v1::Condition>(text);
  }
  conditions[2].set_message(std::string(32769, 'x'));
  FieldErrors errors;
  ValidateConditions(conditions, {}, errors);
  CHECK(Causes(errors) ==
        "[1].type:Duplicate [1].status:NotSupported [1].reason:Invalid [2].type:Invalid "
        "[2].observedGeneration:Invalid [2].lastTransitionTime:Required [2].reason:Required "
        "[2].message:TooLong");
}

}  // namespace
}  // namespace keelson::test
