// SPDX-License-Identifier: Apache-2.0
#include "admission/webhooks/hooks.h"
#include "keelson/admission/webhooks.h"
#include "keelson/api/admissionregistration/v1/types.pb.h"
#include "keelson/api/core/v1/config.pb.h"
#include "keelson/http/listener.h"
#include "keelson/testing/env.h"

namespace keelson::test {
namespace {

using test::Contains;

// The webhook default/a, which denies everything, on a TLS port of loopback.
struct ListeningHook {
  Value Webhook() const {
    return WebhookFor(
        "a", "configmaps",
        "{clientConfig: {caBundle: '" + absl::Base64Escape(authority.certificate) + "'}}");
  }
  std::uint16_t port() const { return listener.address().port; }

  const http::Credentials authority = Ok(http::MakeCertificateAuthority("hooks"));
  const http::Listener listener = Ok(http::Listener::Create(
      std::make_shared<FakeHook>(Answering("{allowed: false}")),
      {.credentials = Ok(http::IssueServerCertificate(authority, {"a.default.svc"}))}));
};

TEST_CASE("each plugin works alone on a server of one's own, and serves its configuration kind") {
  const bool mutating = GENERATE(true, false);
  const auto services = std::make_shared<webhook::LocalServices>();
  services->Map({"default", "a"}, std::make_shared<FakeHook>(Answering("{allowed: false}")));
  const Server server = Ok(
      Server::Create({.resources = {{.kind = KindOf<core::v1::ConfigMap>()}},
                      .extensions = {mutating ? admission::MutatingAdmissionWebhook(services)
                                              : admission::ValidatingAdmissionWebhook(services)}}));
  REQUIRE_OK(server.WaitUntilReady(TestContext()));
  const RestClient client(server.Connect());
  const std::string collection = mutating ? kMutating : kValidating;
  Configure(
      client, collection,
      {WebhookFor("a", "configmaps",
                  "{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: default}}}")});
  CHECK(client.Get(collection + "/hooks")["webhooks"].as_array().at(0)["timeoutSeconds"] == 10);
  CHECK(client.Post(kMaps, kMap).code == 400);
  CHECK(client.Post("/api/v1/namespaces/other/configmaps", kMap).code == 201);
  CHECK(client.Get(mutating ? kValidating : kMutating).code == 404);
}

TEST_CASE("a disabled plugin calls nothing, and its configurations are still stored") {
  const HookedCluster cluster(
      {.builtin = {.admission = {.disabled = {"MutatingAdmissionWebhook"}}}});
  const auto hook = cluster.Serve("a");
  Configure(cluster, kMutating, {WebhookFor("a", "configmaps")});
  cluster.Create(kMaps, kMap);
  CHECK(hook->Take().empty());
}

TEST_CASE("a control plane finds a service at one of its ready endpoints") {
  const ListeningHook hook;
  const Cluster cluster({.builtin = {.allow_loopback_backends = true}});
  Configure(cluster, kValidating, {hook.Webhook()});
  const auto outcome = [&] { return MessageIn(cluster.Post(kMaps, kMap)); };
  CHECK_THAT(outcome(), Contains(R"(service "a" not found)"));
  cluster.Create("/api/v1/namespaces/default/services",
                 "{metadata: {name: a}, spec: {ports: [{name: tls, port: 443}]}}");
  CHECK_THAT(outcome(), Contains(R"(no endpoints available for service "a")"));

  const std::string ports = "ports: [{name: tls, port: " + std::to_string(hook.port()) + "}]";
  SECTION("in Endpoints") {
    cluster.Create(
        "/api/v1/namespaces/default/endpoints",
        "{metadata: {name: a}, subsets: [{addresses: [{ip: 127.0.0.1}], " + ports + "}]}");
  }
  SECTION("in a slice") {
    cluster.Create("/apis/discovery.k8s.io/v1/namespaces/default/endpointslices",
                   "{metadata: {name: s, labels: {kubernetes.io/service-name: a}}, addressType: "
                   "IPv4, endpoints: [{addresses: [127.0.0.1]}], " +
                       ports + "}");
  }
  CHECK_THAT(outcome(), Contains("denied the request"));
}

TEST_CASE("a Service's external name leads to this machine only where that is allowed") {
  const bool allowed = GENERATE(false, true);
  const ListeningHook hook;
  const Cluster cluster({.builtin = {.allow_loopback_external_names = allowed}});
  cluster.Create("/api/v1/namespaces/default/services",
                 "{metadata: {name: a}, spec: {type: ExternalName, externalName: 127.0.0.1}}");
  Configure(
      cluster, kValidating,
      {MergePatch(hook.Webhook(),
                  Yaml("{clientConfig: {service: {port: " + std::to_string(hook.port()) + "}}}"))});
  CHECK_THAT(MessageIn(cluster.Post(kMaps, kMap)),
             Contains(allowed ? "denied the request" : "address not allowed"));
}

TEST_CASE("an Env calls a service where the test has mapped it, and otherwise says how to") {
  const ListeningHook hook;
  const testing::Env env({.controllers = false});
  env.Create<admissionregistration::v1::ValidatingWebhookConfiguration>(
      "{metadata: {name: hooks}, webhooks: [" + ToJson(hook.Webhook()) + "]}");
  CHECK_THROWS_WITH(env.Create<core::v1::ConfigMap>(kMap), Contains("Env::MapService"));
  env.MapService({"default", "a"}, hook.port());
  CHECK_THROWS_WITH(env.Create<core::v1::ConfigMap>(kMap), Contains("denied the request"));
  env.MapService({"default", "a"}, std::make_shared<FakeHook>(Answering("{}")));
  CHECK(env.Create<core::v1::ConfigMap>(kMap).metadata().has_uid());
}

TEST_CASE("an Env lets go of a handler that holds its client") {
  std::weak_ptr<FakeHook> watched;
  {
    const testing::Env env;
    const auto hook = std::make_shared<FakeHook>(
        [client = env.client()](const Context&, const Value&) -> Value { return Value::Map(); });
    env.MapService({"default", "a"}, hook);
    watched = hook;
  }
  CHECK(watched.expired());
}

}  // namespace
}  // namespace keelson::test
