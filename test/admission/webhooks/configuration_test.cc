// SPDX-License-Identifier: Apache-2.0
#include "admission/webhooks/hooks.h"
#include "keelson/api/admissionregistration/v1/types.pb.h"
#include "keelson/storage/memory.h"
#include "support/rule_cases.h"

namespace keelson::test {
namespace {

using test::Contains;

RuleCase WebhookCase(const std::string& changes, std::vector<std::string> causes) {
  for (std::string& cause : causes) cause.insert(cause.find(' ') + 1, "webhooks[0].");
  return {"webhooks: [" + ToJson(WebhookFor("a", "pods", changes)) + "]", std::move(causes)};
}

// A control plane that finds the configuration "hooks" stored with no defaults and no checks.
ControlPlaneOptions WithUnchecked(const Value& webhook,
                                  const std::string& collection = kValidating) {
  const auto storage = MakeMemoryStorage();
  const Server lax = Ok(Server::Create(
      {.storage = storage,
       .resources = {
           {.kind = KindOf<admissionregistration::v1::MutatingWebhookConfiguration>()},
           {.kind = KindOf<admissionregistration::v1::ValidatingWebhookConfiguration>()}}}));
  REQUIRE_OK(lax.WaitUntilReady(TestContext()));
  const RestClient client(lax.Connect());
  Configure(client, collection, {webhook});
  REQUIRE(client.MergePatch(collection + "/hooks", "{metadata: {finalizers: [a.example.com/f]}}")
              .code == 200);
  return {.server = {.storage = storage}};
}

TEST_CASE("a webhook's fields are validated") {
  const std::string collection = GENERATE(kMutating, kValidating);
  CheckCreates(
      Cluster(), collection,
      {WebhookCase("{}", {}), WebhookCase("{name: a.b}", {"Invalid name"}),
       WebhookCase("{sideEffects: null}", {"Required sideEffects"}),
       WebhookCase("{sideEffects: Some}", {"NotSupported sideEffects"}),
       WebhookCase("{timeoutSeconds: 31}", {"Invalid timeoutSeconds"}),
       WebhookCase("{failurePolicy: x}", {"NotSupported failurePolicy"}),
       WebhookCase("{admissionReviewVersions: [v2]}", {"Invalid admissionReviewVersions"}),
       WebhookCase("{clientConfig: {service: null}}", {"Required clientConfig"}),
       WebhookCase("{clientConfig: {service: null, url: 'http://a'}}",
                   {"Invalid clientConfig.url"}),
       WebhookCase("{clientConfig: {service: null, url: 'https://a:b'}}",
                   {"Required clientConfig.url"}),
       WebhookCase("{clientConfig: {service: {path: /A}}}", {"Invalid clientConfig.service.path"}),
       WebhookCase("{objectSelector: {matchLabels: {a: 'b c'}}}",
                   {"Invalid objectSelector.matchLabels"}),
       WebhookCase("{rules: [{operations: [PATCH], apiGroups: ['*', a], resources: [a/*, a/b]}]}",
                   {"NotSupported rules[0].operations[0]", "Invalid rules[0].apiGroups",
                    "Required rules[0].apiVersions", "Invalid rules[0].resources[1]"}),
       WebhookCase(
           "{matchConditions: [{name: a, expression: '1'}, {name: a, expression: x}]}",
           {"Invalid matchConditions[0].expression", "Invalid matchConditions[1].expression",
            "Duplicate matchConditions[1].name"})});
}

TEST_CASE("a stored webhook that cannot work refuses writes by name, and no read or deletion") {
  const std::string collection = GENERATE(kMutating, kValidating);
  const auto [changes, named] = GENERATE(table<std::string, std::string>(
      {{"{matchConditions: [{name: rule, expression: 'a b'}]}", R"(match condition "rule")"},
       {"{namespaceSelector: {matchExpressions: [{key: a, operator: x}]}}", "namespaceSelector"},
       {"{clientConfig: null}", "clientConfig"},
       {"{admissionReviewVersions: null}", "admissionReviewVersions"}}));
  const std::string rules =
      "{rules: [{operations: [UPDATE, DELETE], apiGroups: [''], apiVersions: [v1], resources: "
      "[configmaps]}]}";
  const HookedCluster cluster(
      WithUnchecked(MergePatch(WebhookFor("a", "", rules), Yaml(changes)), collection));
  cluster.Serve("a");
  cluster.Create(kMaps, kMap);
  CHECK_THAT(MessageIn(cluster.MergePatch(kMaps + "/a", "{data: {k: w}}")),
             Contains(named) && Contains("a.example.com") && Contains(R"(Configuration "hooks")"));
  CHECK(cluster.Get(kMaps + "/a").code == 200);
  CHECK(cluster.Delete(kMaps + "/a").code == 200);

  CHECK(cluster.Delete(collection + "/hooks").code == 200);
  CHECK(cluster.MergePatch(collection + "/hooks", "{metadata: {finalizers: null}}").code == 200);
  CHECK(cluster.Get(collection + "/hooks").code == 404);
}

TEST_CASE("a stored webhook with side effects is called, but refuses a dry run") {
  const HookedCluster cluster(WithUnchecked(WebhookFor("a", "configmaps", "{sideEffects: Some}")));
  const auto hook = cluster.Serve("a");
  const Answer refused = cluster.Post(kMaps + "?dryRun=All", kMap);
  CHECK(refused.code == 400);
  CHECK_THAT(MessageIn(refused), Contains("does not support dry run"));
  cluster.Create(kMaps, kMap);
  CHECK(hook->Take().size() == 1);
}

}  // namespace
}  // namespace keelson::test
