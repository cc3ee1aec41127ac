// SPDX-License-Identifier: Apache-2.0
//
// The same writes, with the same results, on keelson and on a real cluster.
#include <atomic>
#include <optional>

#include "absl/strings/escaping.h"
#include "custom-webhooks/guide.h"
#include "keelson/client/api.h"
#include "keelson/client/manifest.h"
#include "keelson/controller/crd.h"
#include "keelson/controller/webhook_configuration.h"
#include "support/test_cluster.h"

namespace keelson::test {
namespace {

// A real server takes up a configuration some time after it has stored it.
void Eventually(const std::function<bool()>& holds) {
  const Context ctx = TestContext();
  while (!holds()) REQUIRE_OK(ctx.Sleep(absl::Milliseconds(20)));
}

template <MessageType T>
T MessageFrom(std::string_view yaml) {
  T message;
  REQUIRE_OK(FromValue(JsonOf<T>(yaml), message));
  return message;
}

// Serves webhooks on loopback, and has a cluster call them for the test's own namespace.
class Installed {
 public:
  Installed(const TestCluster& cluster, std::vector<ObjectWebhook> webhooks) : cluster_(cluster) {
    const auto handler = std::make_shared<WebhookHandler>(Logger());
    for (ObjectWebhook& webhook : webhooks) {
      webhook.options.namespace_selector =
          "kubernetes.io/metadata.name=" + cluster.namespace_name();
      REQUIRE_OK(handler->Add(webhook));
    }
    pair_.WriteTo(folder_.path());
    const WebhookLocation location{.url = served_.emplace(handler, folder_.path()).url(),
                                   .ca_bundle = pair_.authority.certificate};
    for (const auto& one :
         Ok(MakeWebhookConfigurations(cluster.namespace_name(), webhooks, location))) {
      REQUIRE_OK(ApplyManifest(TestContext(), cluster.client(), ToYaml(ToValue(one))));
    }
  }
  Installed(const Installed&) = delete;
  Installed& operator=(const Installed&) = delete;

  ~Installed() {
    const std::string group = "admissionregistration.k8s.io";
    Remove({group, "v1", "MutatingWebhookConfiguration"}, "mutatingwebhookconfigurations",
           cluster_.namespace_name());
    Remove({group, "v1", "ValidatingWebhookConfiguration"}, "validatingwebhookconfigurations",
           cluster_.namespace_name());
    if (!crd_.empty()) {
      Remove({"apiextensions.k8s.io", "v1", "CustomResourceDefinition"},
             "customresourcedefinitions", crd_);
    }
  }

  void InstallPools() {
    Unstructured crd = Ok(MakeCrd<Pool>({.status_subresource = true}));
    Value& spec = crd.mutable_content().Ensure("spec");
    for (const Unstructured& older :
         {Ok(MakeCrd<BetaPool>({.status_subresource = true})), Ok(MakeCrd<AlphaPool>())}) {
      Value version = older["spec"]["versions"].as_array().at(0);
      version.Ensure("storage") = false;
      spec.Ensure("versions").mutable_array().push_back(version);
    }
    spec.Ensure("conversion") =
        Tree("{strategy: Webhook, webhook: {conversionReviewVersions: [v1]}}");
    spec.Ensure("conversion").Ensure("webhook").Ensure("clientConfig") =
        Value::Map{{"url", served_->url() + "/convert"},
                   {"caBundle", absl::Base64Escape(pair_.authority.certificate)}};
    crd_ = crd.metadata().name();
    REQUIRE_OK(InstallCrd(TestContext(), cluster_.client(), crd));
  }

 private:
  void Remove(const GroupVersionKind& gvk, const char* plural, const std::string& name) const {
    const Api<Unstructured> api(cluster_.client(),
                                Kind{.gvk = gvk, .plural = plural, .namespaced = false});
    // A server converts a CRD's objects until the last is gone.
    const Context ctx = TestContext();
    absl::Status status = api.Delete(ctx, name);
    while (status.ok() && api.Get(ctx, name).ok()) status = ctx.Sleep(absl::Milliseconds(20));
  }

  const TestCluster& cluster_;
  const TempDir folder_;
  const LoopbackPair pair_;
  std::optional<Served> served_;
  std::string crd_;
};

void CheckOlderVersions(const Client& client, const std::string& space) {
  const Context ctx = TestContext();
  const Api<Pool> api(client, space);
  const Api<BetaPool> beta(client, space);
  const auto stored = [&] { return ToValue(Ok(api.Get(ctx, "v")).spec()); };
  REQUIRE_OK(api.Create(ctx, MessageFrom<Pool>("{metadata: {name: v}, spec: {size: 30, tier: "
                                               "silver, members: [{name: a, weight: 2}]}}")));
  BetaPool view = Ok(beta.Get(ctx, "v"));
  view.mutable_spec()->set_count(31);
  view.mutable_spec()->add_members()->set_name("b");
  view = Ok(beta.Update(ctx, view)).object;
  view.mutable_status()->set_phase("Up");
  REQUIRE_OK(beta.UpdateStatus(ctx, view));
  CHECK(stored() == Tree("{size: 31, tier: silver, members: [{name: a, weight: 2}, {name: b}]}"));

  REQUIRE_OK(Api<AlphaPool>(client, space)
                 .Patch(ctx, "v", PatchType::kMerge, Tree("{spec: {tier: tin}}")));
  CHECK(stored()["size"] == 31);
  REQUIRE_OK(beta.Apply(ctx, MessageFrom<BetaPool>("{metadata: {name: v}, spec: {count: 32}}"),
                        {.manager = "old", .force = true}));
  CHECK(stored() == Tree("{size: 32, tier: tin, members: [{name: a, weight: 2}, {name: b}]}"));
  CHECK(Ok(api.Get(ctx, "v")).status().phase() == "Up");
  CHECK(Ok(api.Get(ctx, "v")).metadata().annotations().empty());

  // The hooks see these writes too.
  CHECK(IsInvalid(beta.Patch(ctx, "v", PatchType::kMerge, Tree("{spec: {count: 1}}")).status()));
  REQUIRE_OK(beta.Create(ctx, MessageFrom<BetaPool>("{metadata: {name: b}, spec: {count: 1}}")));
  CHECK(ToValue(Ok(api.Get(ctx, "b")).spec()) == Tree("{size: 1, tier: bronze}"));
}

TEST_CASE("a custom resource is defaulted, validated and converted") {
  FOR_EACH_CLUSTER(cluster);
  const Context ctx = TestContext();
  Webhook<Pool> webhook = PoolWebhook();
  webhook.versions = OlderPools();
  std::atomic<bool> strict = true;
  const auto forbid = [&strict](const Pool& pool, FieldErrors& errors) {
    if (strict && pool.spec().size() == 13) errors.Forbidden("spec.size", "is unlucky");
  };
  Installed installed(cluster, {webhook, GoldGuard(),
                                Webhook<Pool>{.validate = forbid, .options = {.name = "luck"}}});
  installed.InstallPools();
  std::string warnings;
  const Client client(cluster.transport(),
                      {.on_warning = [&](std::string_view text) { warnings += text; }});
  const Api<Pool> api(client, cluster.namespace_name());
  const Pool unlucky =
      MessageFrom<Pool>("{metadata: {name: u, finalizers: [a.b/c]}, spec: {size: 13}}");
  const Pool plain = MessageFrom<Pool>("{spec: {size: 2}}");
  Eventually([&] { return IsInvalid(api.Create(ctx, unlucky, {.dry_run = true}).status()); });
  Eventually([&] { return Ok(api.Create(ctx, plain, {.dry_run = true})).spec().has_tier(); });

  CHECK(ToValue(Ok(api.Create(ctx, plain)).spec()) == Tree("{size: 2, tier: bronze}"));
  const absl::Status shrunk =
      api.Patch(ctx, "p", PatchType::kMerge, Tree("{spec: {size: 1}}")).status();
  CHECK(ToValue(ToApiStatus(shrunk))["details"] == Tree(R"(
    {name: p, group: hooks.example.com, kind: Pool, causes: [
      {reason: FieldValueInvalid, field: spec.size, message: "Invalid value: 1: cannot shrink"}]})"));
  CHECK(MessageOf(shrunk) ==
        R"(error: admission webhook "pools.v1.hooks.example.com" denied the request: )"
        R"(Pool.hooks.example.com "p" is invalid: spec.size: Invalid value: 1: cannot shrink)");

  REQUIRE_OK(api.Patch(ctx, "p", PatchType::kMerge, Tree("{spec: {tier: gold}}")));
  CHECK(IsForbidden(api.Delete(ctx, "p")));
  CHECK(Mentions(warnings, " tried to delete a gold pool"));
  REQUIRE_OK(api.Patch(ctx, "p", PatchType::kMerge, Tree("{spec: {tier: null}}")));
  CHECK_OK(api.Delete(ctx, "p"));

  strict = false;
  REQUIRE_OK(api.Create(ctx, unlucky));
  strict = true;
  REQUIRE_OK(api.Delete(ctx, "u"));
  Pool going = Ok(api.Get(ctx, "u"));
  going.mutable_metadata()->clear_finalizers();
  CHECK_OK(api.Update(ctx, going));
  CHECK(IsNotFound(api.Get(ctx, "u").status()));

  CheckOlderVersions(client, cluster.namespace_name());
}

TEST_CASE("a Pod gets a sidecar once, and only if it asks for one") {
  FOR_EACH_CLUSTER(cluster);
  const Context ctx = TestContext();
  const Installed installed(cluster, {SidecarWebhook()});
  const Api<core::v1::Pod> pods(cluster.client(), cluster.namespace_name());
  auto pod = MessageFrom<core::v1::Pod>(
      "{metadata: {name: p, labels: {proxy: 'yes'}}, spec: {containers: [{name: a, image: i}]}}");
  Eventually(
      [&] { return Ok(pods.Create(ctx, pod, {.dry_run = true})).spec().containers_size() == 2; });

  core::v1::Pod created = Ok(pods.Create(ctx, pod));
  CHECK(created.spec().containers(1).image() == "example.com/proxy:1");
  (*created.mutable_metadata()->mutable_labels())["a"] = "b";
  CHECK(Ok(pods.Update(ctx, created)).object.spec().containers_size() == 2);
  pod.mutable_metadata()->set_name("q");
  pod.mutable_metadata()->clear_labels();
  CHECK(Ok(pods.Create(ctx, pod)).spec().containers_size() == 1);
}

}  // namespace
}  // namespace keelson::test
