// SPDX-License-Identifier: Apache-2.0
#include "support/cluster.h"
#include "support/rule_cases.h"

namespace keelson::test {
namespace {

const std::string kSchemas = "/apis/flowcontrol.apiserver.k8s.io/v1/flowschemas";
const std::string kLevels = "/apis/flowcontrol.apiserver.k8s.io/v1/prioritylevelconfigurations";

std::string SchemaSpec(const std::string& fields) {
  return "spec: {priorityLevelConfiguration: {name: a}, " + fields + "}";
}

TEST_CASE("a flow schema has a level, a precedence in range and a known distinguisher") {
  CheckCreates(
      Cluster(), kSchemas,
      {{"spec: {}", {"Required spec.priorityLevelConfiguration.name"}},
       {SchemaSpec("matchingPrecedence: 10000"), {}},
       {SchemaSpec("matchingPrecedence: 10001"), {"Invalid spec.matchingPrecedence"}},
       {SchemaSpec("matchingPrecedence: 1"), {"Invalid spec.matchingPrecedence"}},
       {SchemaSpec("distinguisherMethod: {type: ByPod}"),
        {"NotSupported spec.distinguisherMethod.type"}},
       {SchemaSpec("rules: [{}]"), {"Required spec.rules[0]", "Required spec.rules[0].subjects"}}});
}

TEST_CASE("a flow schema's subject has the one member that its kind names") {
  const auto subject = [](const std::string& fields) {
    return SchemaSpec(
        "rules: [{nonResourceRules: [{verbs: [get], nonResourceURLs: [/]}], subjects: [{" + fields +
        "}]}]");
  };
  const std::string first = " spec.rules[0].subjects[0]";
  CheckCreates(Cluster(), kSchemas,
               {{subject("kind: ServiceAccount, serviceAccount: {namespace: a, name: '*'}"), {}},
                {subject("kind: ServiceAccount, serviceAccount: {namespace: '*', name: a}"),
                 {"Invalid" + first + ".serviceAccount.namespace"}},
                {subject("kind: User, group: {name: a}"),
                 {"Required" + first + ".user", "Forbidden" + first + ".group"}},
                {subject("kind: Robot"), {"NotSupported" + first + ".kind"}}});
}

TEST_CASE("a flow schema's rules have known verbs, and wildcards that stand alone") {
  const auto rule = [](const std::string& fields) {
    return SchemaSpec("rules: [{subjects: [{kind: User, user: {name: a}}], " + fields + "}]");
  };
  const std::string resources = " spec.rules[0].resourceRules[0]";
  const std::string urls = " spec.rules[0].nonResourceRules[0].nonResourceURLs";
  CheckCreates(
      Cluster(), kSchemas,
      {{rule(
            "resourceRules: [{verbs: ['*'], apiGroups: [''], resources: [a], clusterScope: true}]"),
        {}},
       {rule("resourceRules: [{verbs: [post], apiGroups: ['*', a]}]"),
        {"NotSupported" + resources + ".verbs", "Invalid" + resources + ".apiGroups",
         "Required" + resources + ".resources", "Required" + resources + ".namespaces"}},
       {rule("nonResourceRules: [{verbs: [get], nonResourceURLs: ['/a/*', a, '/a*', /a//b]}]"),
        {"Invalid" + urls + "[1]", "Invalid" + urls + "[2]", "Invalid" + urls + "[3]"}}});
}

TEST_CASE("a priority level is limited, with queues that a hand can be dealt from") {
  const auto limited = [](const std::string& fields) {
    return "spec: {type: Limited, limited: {" + fields + "}}";
  };
  const auto queuing = [&](const std::string& fields) {
    return limited("limitResponse: {type: Queue, queuing: {" + fields + "}}");
  };
  const std::string response = " spec.limited.limitResponse";
  CheckCreates(
      Cluster(), kLevels,
      {{"spec: {type: Exempt}", {"Invalid spec.type"}},
       {"spec: {type: Limited, exempt: {}}", {"Forbidden spec.exempt", "Required spec.limited"}},
       {limited("lendablePercent: 101, limitResponse: {type: Queue}"),
        {"Invalid spec.limited.lendablePercent", "Required" + response + ".queuing"}},
       {limited("limitResponse: {type: Reject, queuing: {}}"),
        {"Forbidden" + response + ".queuing"}},
       {queuing("queues: 4"), {"Invalid" + response + ".queuing.handSize"}},
       {queuing("queues: 1024, handSize: 6"), {}},
       {queuing("queues: 1025, handSize: 6"), {"Invalid" + response + ".queuing.handSize"}},
       {queuing("queues: 10000001, handSize: 1"), {"Invalid" + response + ".queuing.queues"}}});
}

TEST_CASE("the mandatory schemas and levels keep their specs, but for the exempt level's shares") {
  const Cluster cluster;
  CheckPatches(
      cluster, kSchemas + "/exempt",
      {{"spec: {matchingPrecedence: 2}", {"Invalid spec"}}, {"metadata: {labels: {a: b}}", {}}});
  CheckPatches(cluster, kSchemas + "/probes", {{"spec: {matchingPrecedence: 3}", {}}});
  CheckPatches(cluster, kLevels + "/catch-all",
               {{"spec: {limited: {lendablePercent: 1}}", {"Invalid spec"}}});
  CheckPatches(cluster, kLevels + "/exempt", {{"spec: {exempt: {lendablePercent: 1}}", {}}});
}

TEST_CASE("the default schemas and levels pass the rules that a user's do") {
  const Cluster cluster;
  for (const auto& [collection, count] : {std::pair(kSchemas, 11U), std::pair(kLevels, 8U)}) {
    const Answer list = cluster.Get(collection);
    CHECK(list["items"].as_array().size() == count);
    for (const Value& item : list["items"].as_array()) {
      const std::string name = item["metadata"]["name"].as_string();
      INFO(name);
      REQUIRE(cluster.Delete(collection + "/" + name).code == 200);
      const Value made = cluster.Create(
          collection, "{metadata: {name: " + name + "}, spec: " + ToJson(item["spec"]) + "}");
      CHECK(made["spec"] == item["spec"]);
    }
  }
}

TEST_CASE("a write to a level's status needs distinct conditions, and changes no metadata") {
  const Cluster cluster;
  CheckPatches(cluster, kLevels + "/system/status",
               {{"status: {conditions: [{}, {type: a}, {type: a}]}",
                 {"Required status.conditions[0].type", "Duplicate status.conditions[2].type"}},
                {"metadata: {labels: {a: b}}, status: {conditions: [{type: a}]}", {}}});
  CHECK(cluster.Get(kLevels + "/system")["metadata"]["labels"].is_null());
}

TEST_CASE("the tables of flow control show the precedence and the queues") {
  const Cluster cluster;
  const Value schema = cluster.TableRow(kSchemas + "/probes");
  CHECK(schema["PriorityLevel"] == "exempt");
  CHECK(schema["MatchingPrecedence"] == 2);
  CHECK(schema["DistinguisherMethod"] == "<none>");
  CHECK(schema["MissingPL"] == "False");
  CHECK(cluster.TableRow(kLevels + "/system")["Queues"] == 64);
  CHECK(cluster.TableRow(kLevels + "/catch-all")["Queues"] == "<none>");
}

}  // namespace
}  // namespace keelson::test
