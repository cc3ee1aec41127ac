// SPDX-License-Identifier: Apache-2.0
#include "custom-webhooks/guide.h"
#include "keelson/client/api.h"
#include "keelson/controller/webhook_configuration.h"
#include "keelson/server/resource.h"
#include "keelson/testing/env.h"

namespace keelson::test {
namespace {

absl::StatusOr<std::string> PoolManifests() {
  const WebhookLocation location{
      .service = {"operators", "pools"},
      .annotations = {{"cert-manager.io/inject-ca-from", "operators/pools"}}};
  KEELSON_ASSIGN_OR_RETURN(const std::vector<Unstructured> configurations,
                           MakeWebhookConfigurations("pools", {PoolWebhook()}, location));
  std::string yaml;
  for (const Unstructured& one : configurations) yaml += "---\n" + ToYaml(ToValue(one));
  return yaml;
}

TEST_CASE("a configuration has safe defaults") {
  const std::vector<Value> documents = Ok(ParseYamlDocuments(Ok(PoolManifests())));
  REQUIRE(documents.size() == 2);
  CHECK(documents[0]["kind"] == "MutatingWebhookConfiguration");
  CHECK(documents[1] == Tree(R"(
    apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingWebhookConfiguration
    metadata: {name: pools, annotations: {cert-manager.io/inject-ca-from: operators/pools}}
    webhooks:
    - name: pools.v1.hooks.example.com
      admissionReviewVersions: [v1]
      clientConfig:
        service:
          {namespace: operators, name: pools, port: 443, path: /validate-hooks-example-com-v1-pool}
      failurePolicy: Fail
      matchPolicy: Equivalent
      sideEffects: None
      timeoutSeconds: 10
      rules:
      - apiGroups: [hooks.example.com]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [pools])"));
}

TEST_CASE("a configuration has the webhook's options, and no private key") {
  Webhook<Pool> webhook = GoldGuard();
  webhook.options.failure_policy = WebhookOptions::FailurePolicy::kIgnore;
  webhook.options.timeout = absl::Milliseconds(1500);
  webhook.options.namespace_selector = "!a,b!=c";
  const LoopbackPair pair;
  const auto entry = [&](const std::string& bundle) {
    const auto made = Ok(MakeWebhookConfigurations(
        "pools", {webhook}, {.url = "https://127.0.0.1:1/hooks/", .ca_bundle = bundle}));
    REQUIRE(made.size() == 1);
    return made[0]["webhooks"].as_array().at(0);
  };
  const Value plain = entry(pair.authority.certificate);
  CHECK(plain == entry(pair.authority.key + pair.authority.certificate));
  CHECK(plain["clientConfig"]["url"] ==
        "https://127.0.0.1:1/hooks/validate-hooks-example-com-v1-pool/gold");
  CHECK(plain["failurePolicy"] == "Ignore");
  CHECK(plain["timeoutSeconds"] == 2);
  CHECK(plain["rules"].as_array().at(0)["operations"] == Tree("[DELETE]"));
  CHECK(plain["namespaceSelector"]["matchExpressions"] ==
        Tree("[{key: a, operator: DoesNotExist}, {key: b, operator: NotIn, values: [c]}]"));
}

TEST_CASE("no configuration is made of what a server would refuse") {
  const auto refusal = [](const std::string& name, const WebhookLocation& location) {
    return MessageOf(MakeWebhookConfigurations(name, {PoolWebhook()}, location));
  };
  CHECK(Mentions(refusal("A", {.service = {"a", "b"}}), "no DNS subdomain"));
  CHECK(Mentions(refusal("a", {}), "either a service or a url"));
  CHECK(Mentions(refusal("a", {.service = {"a", "b"}, .url = "https://127.0.0.1"}), "either"));
  CHECK(Mentions(refusal("a", {.service = {"", "b"}}), "namespace"));
  CHECK(Mentions(refusal("a", {.url = "http://127.0.0.1"}), "https"));
  CHECK(Mentions(refusal("a", {.service = {"a", "b"}, .ca_bundle = "junk"}), "ca_bundle"));
  CHECK(IsAlreadyExists(
      MakeWebhookConfigurations("a", {GoldGuard(), GoldGuard()}, {.service = {"a", "b"}})
          .status()));
}

void Install(const testing::Env& env, const std::vector<ObjectWebhook>& webhooks) {
  const auto handler = std::make_shared<WebhookHandler>();
  for (const ObjectWebhook& webhook : webhooks) REQUIRE_OK(handler->Add(webhook));
  const ObjectKey service{"operators", "pools"};
  env.MapService(service, handler);
  for (const auto& one : Ok(MakeWebhookConfigurations("pools", webhooks, {.service = service}))) {
    env.Apply(ToYaml(ToValue(one)));
  }
}

TEST_CASE("an Env calls a handler in process, and tells it who writes what") {
  testing::Env env({.resources = {Resource<Pool>{.status_subresource = true}}});
  std::vector<WebhookRequest> seen;
  const auto record = [&](const Pool&, const Pool*, FieldErrors&, WebhookRequest& request) {
    seen.push_back(request);
  };
  Install(env,
          {PoolWebhook(), Webhook<Pool>{.validate = record,
                                        .options = {.name = "a", .subresources = {"status"}}}});
  const Pool pool = env.Create<Pool>("{metadata: {name: p}, spec: {size: 2}}");
  CHECK(pool.spec().tier() == "bronze");

  const Api<Pool> api(env.ClientAs({.name = "ann", .groups = {"system:masters"}}), "default");
  REQUIRE_OK(api.UpdateStatus(env.context(), pool, {.dry_run = true}));
  REQUIRE(seen.size() == 2);
  CHECK(seen[0].operation == WebhookRequest::Operation::kCreate);
  CHECK_FALSE(seen[0].dry_run);
  CHECK(seen[1].operation == WebhookRequest::Operation::kUpdate);
  CHECK(seen[1].key.ToString() == "default/p");
  CHECK(seen[1].subresource == "status");
  CHECK(seen[1].user.name == "ann");
  CHECK(seen[1].user.groups.at(0) == "system:masters");
  CHECK(seen[1].dry_run);
}

TEST_CASE("a webhook for Pods leaves alone those that it needs in order to run") {
  testing::Env env;
  env.Apply("{apiVersion: v1, kind: Namespace, metadata: {name: operators}}");
  Install(env, {SidecarWebhook()});
  const auto containers_in = [&](const std::string& space) {
    return env
        .Create<core::v1::Pod>("{metadata: {name: p, labels: {proxy: 'yes'}, namespace: " + space +
                               "}, spec: {containers: [{name: a, image: i}]}}")
        .spec()
        .containers_size();
  };
  CHECK(containers_in("default") == 2);
  CHECK(containers_in("operators") == 1);
  CHECK(containers_in("kube-system") == 1);
}

}  // namespace
}  // namespace keelson::test
