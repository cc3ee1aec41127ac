// SPDX-License-Identifier: Apache-2.0
//
// This program links no other kind's rules.
#include "keelson/admission/defaults.h"
#include "keelson/api/core/v1/config.pb.h"
#include "keelson/server/server.h"
#include "support/rest_client.h"

namespace keelson::test {
namespace {

const std::string kRegistration = "/apis/admissionregistration.k8s.io/v1/";

Server ServerWithOnly(const std::string& plugin) {
  Server server = Ok(Server::Create(
      {.resources = {{.kind = KindOf<core::v1::ConfigMap>()}},
       .extensions = {admission::DefaultPlugins({.enabled = {plugin}, .only_enabled = true})}}));
  REQUIRE_OK(server.WaitUntilReady(TestContext()));
  return server;
}

TEST_CASE("a plugin that is taken alone brings the kinds that configure it, and no others") {
  const auto [plugin, own] = GENERATE(table<std::string, std::string>({
      {"MutatingAdmissionWebhook", "mutatingwebhookconfigurations"},
      {"ValidatingAdmissionWebhook", "validatingwebhookconfigurations"},
      {"ValidatingAdmissionPolicy", "validatingadmissionpolicies"},
  }));
  const Server server = ServerWithOnly(plugin);

  for (const char* plural : {"mutatingwebhookconfigurations", "validatingwebhookconfigurations",
                             "validatingadmissionpolicies"}) {
    CHECK(RestClient(server.Connect()).Get(kRegistration + plural).code ==
          (plural == own ? 200 : 404));
  }
}

TEST_CASE("policies that are taken alone get their defaults, and judge the server's kinds") {
  const Server server = ServerWithOnly("ValidatingAdmissionPolicy");
  const RestClient client(server.Connect());
  const Value policy = client.Create(kRegistration + "validatingadmissionpolicies", R"({
      metadata: {name: p}, spec: {matchConstraints: {resourceRules: [
        {apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]},
      variables: [{name: short, expression: 'size(object.metadata.name) < 4'}],
      validations: [{expression: 'variables.short'}]}})");
  client.Create(kRegistration + "validatingadmissionpolicybindings",
                "{metadata: {name: b}, spec: {policyName: p, validationActions: [Deny]}}");

  CHECK(policy["spec"]["failurePolicy"] == "Fail");
  CHECK(client.Post("/api/v1/namespaces/a/configmaps", "metadata: {name: abc}").code == 201);
  CHECK(client.Post("/api/v1/namespaces/a/configmaps", "metadata: {name: abcd}").code == 422);
}

}  // namespace
}  // namespace keelson::test
