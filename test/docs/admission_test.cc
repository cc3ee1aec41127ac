// SPDX-License-Identifier: Apache-2.0
#include "http/handlers.h"
#include "keelson/admission/webhooks.h"
#include "keelson/base/status_macros.h"
#include "keelson/controlplane/control_plane.h"
#include "support/check.h"
#include "support/rest_client.h"
#include "widget.pb.h"

namespace keelson::test::admission_page {

using example::Widget;

absl::StatusOr<Server> WithWebhooks(const std::shared_ptr<webhook::ServiceResolver>& resolver) {
  return Server::Create({.resources = {Resource<Widget>()},
                         .extensions = {admission::ValidatingAdmissionWebhook(resolver)}});
}

TEST_CASE("admission.md: the webhook plugin works alone, and serves its configurations") {
  const auto services = std::make_shared<webhook::LocalServices>();
  int calls = 0;
  services->Map({"shop", "judge"}, HandlerOf([&](const Context&, const http::Request&) {
                  ++calls;
                  return http::Response{.status = 500};
                }));
  const Server server = Ok(WithWebhooks(services));
  REQUIRE_OK(server.WaitUntilReady(TestContext()));
  const RestClient api(server.Connect());
  api.Create("/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations", R"(
    metadata: {name: judge}
    webhooks:
    - name: judge.example.com
      clientConfig: {service: {namespace: shop, name: judge}}
      rules: [{operations: [CREATE], apiGroups: ['*'], apiVersions: ['*'], resources: [widgets]}]
      sideEffects: None
      admissionReviewVersions: [v1])");
  CHECK(api.Post("/apis/example.com/v1/namespaces/shop/widgets", "metadata: {name: a}").code ==
        500);
  CHECK(calls == 1);
}

TEST_CASE("admission.md: Pod Security's defaults hold in all but the exempt namespaces") {
  ControlPlaneOptions options;
  options.builtin.admission.pod_security = {.enforce = {"baseline"},
                                            .warn = {"restricted", "v1.34"},
                                            .exempt_namespaces = {"kube-system"}};
  options.builtin.admission.disabled = {"ServiceAccount"};
  const Server server = Ok(CreateControlPlane(options));
  REQUIRE_OK(server.WaitUntilReady(TestContext()));
  const RestClient api(server.Connect());
  const auto create = [&](const std::string& where, const std::string& host_pid) {
    return api.Post("/api/v1/namespaces/" + where + "/pods",
                    "{metadata: {name: p}, spec: {containers: [{name: c, image: i}], hostPID: " +
                        host_pid + "}}");
  };
  CHECK(create("default", "true").code == 403);
  CHECK(create("kube-system", "true").code == 201);
  const Answer plain = create("default", "false");
  CHECK(plain.code == 201);
  CHECK(plain.warnings.at(0).find("restricted:v1.34") != std::string::npos);
}

}  // namespace keelson::test::admission_page
