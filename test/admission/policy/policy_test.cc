// SPDX-License-Identifier: Apache-2.0
#include "keelson/admission/policy.h"

#include <atomic>
#include <mutex>
#include <thread>

#include "admission/policy/support.h"
#include "keelson/api/admissionregistration/v1/types.pb.h"
#include "keelson/api/core/v1/config.pb.h"
#include "keelson/storage/memory.h"

namespace keelson::test {
namespace {

using test::Contains;

const std::string kFails = "\"object.data.none == 'x'\"";

// A server that stores policies with no defaults, validation or effect.
ServerOptions BareServer() {
  namespace registration = admissionregistration::v1;
  ServerOptions options;
  options.resources = {Resource<registration::ValidatingAdmissionPolicy>(),
                       Resource<registration::ValidatingAdmissionPolicyBinding>(),
                       Resource<core::v1::ConfigMap>()};
  for (ResourceDefinition& definition : options.resources) definition.strategy.storage.json = false;
  return options;
}

TEST_CASE("a policy denies from when it is bound until it is deleted, with its reason") {
  const Cluster cluster;
  AddPolicy(cluster,
            "validations: [{expression: \"!has(object.data.a)\", message: no a}, {expression: "
            "\"!has(object.data.b)\", reason: Forbidden, messageExpression: \"'no b in ' + "
            "object.metadata.name\"}, {expression: \"!has(object.data.c)\"}]");
  CHECK(TryMap(cluster, "a: x").code == 201);
  Bind(cluster);
  CHECK(TryMap(cluster, "z: x").code == 201);
  CHECK_THAT(Denial(TryMap(cluster, "a: x")),
             Contains("ValidatingAdmissionPolicy 'p' with binding 'p' denied request: no a"));
  CHECK_THAT(Denial(TryMap(cluster, "b: x"), 403), Contains("no b in m"));
  CHECK_THAT(Denial(TryMap(cluster, "c: x")), Contains("failed expression: !has(object.data.c)"));
  cluster.MergePatch(kPolicies + "/p", "{spec: {validations: [{expression: 'false'}]}}");
  CHECK(TryMap(cluster, "z: x").code == 422);
  cluster.Delete(kPolicies + "/p");
  CHECK(TryMap(cluster, "a: x").code == 201);
}

TEST_CASE("Warn tells the caller, and Audit and annotations tell the log") {
  std::mutex mutex;
  std::string logged;
  ControlPlaneOptions options;
  options.server.api.logger = Logger([&](const LogRecord& record) {
    const std::lock_guard lock(mutex);
    for (const LogField& field : record.fields) logged.append(field.value).append(" ");
  });
  const Cluster cluster(options);
  AddPolicy(
      cluster,
      "validations: [{expression: 'false', message: think, messageExpression: \"'a\\\\nb'\"}],"
      " auditAnnotations: [{key: seen, valueExpression: 'string(object.data.k)'}]");
  Bind(cluster, "validationActions: [Warn, Audit]");
  const Answer answer = TryMap(cluster, "k: v");
  CHECK(answer.code == 201);
  CHECK_THAT(answer.warnings.at(0), Contains("with binding 'p': think"));
  CHECK_THAT(Denial(TryMap(cluster, "other: v")), Contains("no such key: k"));
  const std::lock_guard lock(mutex);
  CHECK_THAT(logged, Contains("validation_failure") && Contains("p/seen v"));
}

TEST_CASE("the failure policy judges errors, and never a false validation") {
  const Cluster cluster;
  AddPolicy(cluster,
            "validations: [{expression: " + kFails + "}, {expression: '!has(object.data.a)'}]");
  Bind(cluster);
  CHECK_THAT(Denial(TryMap(cluster, "k: v")), Contains("resulted in error: no such key: none"));
  cluster.MergePatch(kPolicies + "/p", "{spec: {failurePolicy: Ignore}}");
  CHECK(TryMap(cluster, "k: v").code == 201);
  CHECK(TryMap(cluster, "a: v").code == 422);
}

TEST_CASE("exclusions, selectors and match conditions each narrow a policy") {
  const Cluster cluster;
  AddPolicy(cluster,
            "validations: [{expression: 'false'}], matchConditions: [{name: c, expression: "
            "'!has(object.data.skip)'}]");
  Bind(
      cluster,
      "validationActions: [Deny], matchResources: {namespaceSelector: {matchLabels: "
      "{kubernetes.io/metadata.name: default}}, excludeResourceRules: [{resourceNames: [spared], " +
          kMapRule + "}]}");
  CHECK(TryMap(cluster, "k: v").code == 422);
  CHECK(TryMap(cluster, "skip: v").code == 201);
  CHECK(cluster.Post(kMaps, "{metadata: {name: spared}}").code == 201);
  CHECK(cluster.Post("/api/v1/namespaces/kube-system/configmaps", "{metadata: {name: m}}").code ==
        201);
  CHECK(cluster.Post("/api/v1/namespaces/default/secrets", "{metadata: {name: m}}").code == 201);
}

TEST_CASE("a policy sees deletions and connections, but never its own kind") {
  const Cluster cluster;
  cluster.Create(kMaps, "{metadata: {name: m}}");
  AddPolicy(cluster,
            "validations: [{expression: 'false', messageExpression: \"request.operation + ' ' + "
            "string(object == null)\"}]",
            "apiGroups: ['*'], apiVersions: ['*'], operations: ['*'], resources: ['*/*']");
  Bind(cluster);
  CHECK_THAT(Denial(cluster.Delete(kMaps + "/m")), Contains("DELETE true"));
  CHECK_THAT(Denial(cluster.Get("/api/v1/namespaces/default/pods/p/proxy")),
             Contains("CONNECT false"));
  CHECK(cluster.Delete(kBindings + "/p").code == 200);
}

TEST_CASE("a variable is evaluated only if it is read, and cannot loop") {
  const Cluster cluster;
  AddPolicy(cluster,
            "variables: [{name: a, expression: " + kFails +
                "}, {name: b, expression: 'dyn(variables).b'}], validations: [{expression: "
                "'has(object.data.loop) ? variables.b == 1 : has(object.data.k) || "
                "variables.a'}]");
  Bind(cluster);
  CHECK(TryMap(cluster, "k: v").code == 201);
  CHECK_THAT(Denial(TryMap(cluster, "z: v")), Contains("variable \"a\" fails to evaluate"));
  CHECK_THAT(Denial(TryMap(cluster, "loop: v")), Contains("depends on itself"));
}

TEST_CASE("a long chain of variables ends in an error that names the limit") {
  const Cluster cluster;
  std::string variables = "{name: v0, expression: 'true'}";
  for (int i = 1; i <= 500; ++i) {
    variables += ", {name: v" + std::to_string(i) + ", expression: variables.v" +
                 std::to_string(i - 1) + "}";
  }
  AddPolicy(cluster, "variables: [" + variables +
                         "], validations: [{expression: 'has(object.data.far) ? variables.v500 : "
                         "variables.v31'}]");
  Bind(cluster);
  CHECK(TryMap(cluster, "near: v").code == 201);
  CHECK_THAT(Denial(TryMap(cluster, "far: v")), Contains("nest more than 32 deep"));
}

TEST_CASE("costly expressions end at the limit of one, or of a binding") {
  const Cluster cluster;
  // Costs about the square of a tenth of the size.
  const std::string costly =
      "{expression: 'string(object.data.k).contains(string(object.data.k))'}";
  std::string validations = costly;
  for (int i = 0; i < 19; ++i) validations += ", " + costly;
  AddPolicy(cluster, "validations: [" + validations + "]");
  Bind(cluster);
  const auto of_size = [&](std::size_t size) {
    return TryMap(cluster, "k: " + std::string(size, 'x'));
  };
  CHECK(of_size(5000).code == 201);
  CHECK_THAT(Denial(of_size(9000)), Contains("running out of cost budget"));
  cluster.MergePatch(kPolicies + "/p", "{spec: {validations: [" + costly + "]}}");
  CHECK_THAT(Denial(of_size(11000)), Contains("cost limit exceeded"));
}

TEST_CASE("every write is judged by a whole policy while that is being changed") {
  Cluster cluster;
  AddPolicy(cluster, "validations: [{expression: 'false'}]");
  Bind(cluster);
  const auto transport = cluster.server().Connect();
  std::atomic<int> denied = 0;
  {
    const auto write = [&] {
      for (int i = 0; i < 50; ++i) {
        const auto reply =
            transport->Send(TestContext(), {.method = "POST",
                                            .target = kMaps,
                                            .headers = {{"Content-Type", "application/json"}},
                                            .body = R"({"metadata": {"generateName": "m"}})"});
        if (reply.ok() && (*reply)->status() == 422) ++denied;
      }
    };
    const std::jthread one(write);
    const std::jthread two(write);
    for (int i = 0; i < 20; ++i) {
      cluster.MergePatch(kPolicies + "/p",
                         "{spec: {validations: [{expression: '" + std::to_string(i) + " < 0'}]}}");
    }
  }
  CHECK(denied == 100);
}

TEST_CASE("the plugin works alone on a server of one's own") {
  const Server server =
      Ok(Server::Create({.resources = {Resource<core::v1::ConfigMap>()},
                         .extensions = {admission::ValidatingAdmissionPolicy()}}));
  REQUIRE_OK(server.WaitUntilReady(TestContext()));
  const RestClient client(server.Connect());
  CHECK(client.Post(kPolicies, "{metadata: {name: empty}}").code == 422);
  AddPolicy(client, "validations: [{expression: 'namespaceObject.metadata.name in object.data'}]");
  Bind(client);
  CHECK(TryMap(client, "default: v").code == 201);
  CHECK(TryMap(client, "other: v").code == 422);
}

TEST_CASE("a stored policy that is malformed fails writes by name, and hides no data") {
  const auto [policy, binding, phrase] = GENERATE(table<std::string, std::string, std::string>({
      {"validations: [{expression: 'this is not CEL('}]", kDeny, "spec.validations[0].expression"},
      {"variables: [{name: a, expression: '1 +'}], validations: [{expression: 'variables.a == 1'}]",
       kDeny, "spec.variables[0].expression"},
      {"matchConditions: [{name: mine, expression: '1'}]", kDeny, "\"mine\""},
      {"validations: [{expression: 'true'}]", "validationActions: []", "spec.validationActions"},
      {"paramKind: {apiVersion: v1, kind: ConfigMap}", kDeny + ", paramRef: {}", "spec.paramRef"},
  }));
  ControlPlaneOptions options;
  options.server.storage = MakeMemoryStorage();
  {
    ServerOptions bare = BareServer();
    bare.storage = options.server.storage;
    const Server server = Ok(Server::Create(bare));
    REQUIRE_OK(server.WaitUntilReady(TestContext()));
    const RestClient client(server.Connect());
    client.Create(kMaps, "{metadata: {name: old}}");
    AddPolicy(client, policy);
    Bind(client, binding);
  }
  const Cluster cluster(options);
  CHECK_THAT(Denial(TryMap(cluster, "k: v")),
             Contains("ValidatingAdmissionPolicy 'p'") && Contains(phrase));
  CHECK(cluster.Get(kMaps + "/old").code == 200);
  CHECK(cluster.Delete(kMaps + "/old").code == 200);
  CHECK(cluster.MergePatch(kPolicies + "/p", "{metadata: {finalizers: []}}").code == 200);
  CHECK(cluster.Delete(kPolicies + "/p").code == 200);
  CHECK(TryMap(cluster, "k: v").code == 201);
}

}  // namespace
}  // namespace keelson::test
