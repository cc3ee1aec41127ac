// SPDX-License-Identifier: Apache-2.0
#include <atomic>

#include "crd/widgets.h"
#include "keelson/storage/memory.h"
#include "resources/aggregation/support.h"
#include "support/backend.h"

namespace keelson::test {
namespace {

using Texts = std::vector<std::string>;

TEST_CASE("an APIService is refused for what Kubernetes refuses") {
  const Cluster api;
  const auto causes = [&](const std::string& yaml) {
    return api.Post(kApiServices, yaml).Causes();
  };
  CHECK(causes("{metadata: {name: x}}") ==
        Texts{"Invalid metadata.name", "Invalid spec.groupPriorityMinimum", "Invalid spec.version",
              "Invalid spec.versionPriority", "Required spec.group"});
  CHECK(causes(ApiServiceYaml("", "V", "A_", 20001)) ==
        Texts{"Invalid spec.group", "Invalid spec.groupPriorityMinimum", "Invalid spec.version"});
  CHECK(causes(ApiServiceYaml("caBundle: YQ==, insecureSkipTLSVerify: true")) ==
        Texts{"Invalid spec.caBundle", "Invalid spec.insecureSkipTLSVerify"});
  CHECK(causes(ApiServiceYaml("service: {port: 0}")) == Texts{"Invalid spec.service.port",
                                                              "Required spec.service.name",
                                                              "Required spec.service.namespace"});
  CHECK(causes(ApiServiceYaml(AtExt() + ", caBundle: YQ==")) ==
        Texts{"Invalid spec.insecureSkipTLSVerify"});
}

TEST_CASE("a local APIService is available, whatever is written to its status") {
  const Cluster api;
  const Value made = api.Create(kApiServices, ApiServiceYaml());
  CHECK(made["status"]["conditions"].as_array().at(0)["reason"] == "Local");
  const Value row = api.TableRow(kExampleService);
  CHECK(row["Service"] == "Local");
  CHECK(row["Available"] == "True");

  const std::string status = std::string(kExampleService) + "/status";
  CHECK(api.MergePatch(status, "{status: {conditions: [{type: A, status: x}]}}").Causes() ==
        Texts{"NotSupported status.conditions[0].status"});
  const Answer patched = api.MergePatch(
      status, "{metadata: {labels: {a: b}}, status: {conditions: [{type: A, status: 'True'}]}}");
  CHECK(patched.code == 200);
  CHECK(patched["metadata"]["labels"].is_null());
  CHECK(AwaitReason(api, "Local")["status"] == "True");
}

TEST_CASE("the built-in versions have APIServices, under kube-apiserver's keys") {
  const auto storage = MakeMemoryStorage({});
  const Cluster api({.server = {.storage = storage}});
  const Answer groups = api.Get("/apis");
  for (const Value& group : groups["groups"].as_array()) {
    if (group["name"] == "apiregistration.k8s.io") continue;
    for (const Value& version : group["versions"].as_array()) {
      const std::string name = version["version"].as_string() + "." + group["name"].as_string();
      CHECK(api.Get(std::string(kApiServices) + "/" + name)["metadata"]["labels"] ==
            Yaml("{kube-aggregator.kubernetes.io/automanaged: onstart}"));
    }
  }
  const RecordPtr core =
      Ok(storage->Get(TestContext(), "/registry/apiregistration.k8s.io/apiservices/v1."));
  CHECK(Ok(ParseJson(core->value))["spec"]["groupPriorityMinimum"] == 18000);
}

TEST_CASE("a version that CRDs serve has an APIService just as long") {
  FrontCluster front;
  const Cluster& api = front.api;
  REQUIRE(api.Send("POST", kCrdsPath, WidgetCrd()).code == 201);
  AwaitTrue([&] { return api.Get(kWidgetsPath).code == 200; });
  const Answer first = api.Get(kExampleService);
  CHECK(first["metadata"]["labels"]["kube-aggregator.kubernetes.io/automanaged"] == "true");

  REQUIRE(api.MergePatch(kExampleService, "{spec: {" + AtExt() + "}}").code == 200);
  AwaitTrue([&] { return api.Get(kExampleService)["spec"] == first["spec"]; });
  AwaitTrue([&] { return api.Get(kWidgetsPath).code == 200; });
  REQUIRE(api.Delete(kExampleService).code == 200);
  AwaitTrue([&] { return api.Get(kExampleService).code == 200; });

  REQUIRE(api.Delete(kWidgetCrdPath).code == 200);
  AwaitTrue([&] { return api.Get(kExampleService).code == 404; });
}

TEST_CASE("the condition follows the Service and its endpoints") {
  FrontCluster front;
  const Cluster& api = front.api;
  const std::string in_default = "/api/v1/namespaces/default/";
  CHECK(api.Create(kApiServices, ApiServiceYaml(AtExt()))["spec"]["service"]["port"] == 443);
  CHECK(AwaitReason(api, "ServiceNotFound")["message"] ==
        R"(service/ext in "default" is not present)");
  const Value row = api.TableRow(kExampleService);
  CHECK(row["Service"] == "default/ext");
  CHECK(row["Available"] == "False (ServiceNotFound)");

  api.Create(in_default + "services", "{metadata: {name: ext}, spec: {ports: [{port: 80}]}}");
  AwaitReason(api, "ServicePortError");
  api.MergePatch(in_default + "services/ext", "{spec: {ports: [{port: 443}]}}");
  AwaitReason(api, "EndpointsNotFound");
  api.Create(in_default + "endpoints", "{metadata: {name: ext}}");
  AwaitReason(api, "MissingEndpoints");
  api.MergePatch(in_default + "endpoints/ext",
                 "{subsets: [{addresses: [{ip: 192.0.2.1}], ports: [{port: 443}]}]}");
  CHECK_THAT(AwaitReason(api, "FailedDiscoveryCheck")["message"].as_string(),
             Catch::Matchers::StartsWith("failing or missing response from https://"));

  front.services->Map({"default", "ext"},
                      ScriptedExtension([](auto&&...) { return http::Response{.status = 404}; }));
  CHECK(AwaitReason(api, "Passed")["status"] == "True");
  api.MergePatch(kExampleService, "{spec: {service: null, insecureSkipTLSVerify: null}}");
  AwaitReason(api, "Local");
}

TEST_CASE("the address rule of the API proxy holds for an extension server") {
  const Cluster api;
  api.Create("/api/v1/namespaces/default/services",
             "{metadata: {name: ext}, spec: {type: ExternalName, externalName: localhost}}");
  const Backend backend;
  api.Create(kApiServices, ApiServiceYaml("service: {namespace: default, name: ext, port: " +
                                          std::to_string(backend.port()) + "}"));
  CHECK(AwaitReason(api, "FailedDiscoveryCheck")["message"].as_string().find(
            "address not allowed") != std::string::npos);
}

TEST_CASE("servers on one storage that disagree about an APIService do not fight") {
  const auto storage = MakeMemoryStorage({});
  const auto clock = std::make_shared<ManualClock>();
  const ControlPlaneOptions options{.server = {.storage = storage, .api = {.clock = clock}}};
  const FrontCluster reaches(options);
  reaches.Aggregate(ScriptedExtension([](auto&&...) { return http::Response{.body = "{}"}; }));

  struct Failing final : http::Handler {
    http::Response Handle(const Context& /*ctx*/, http::Request /*request*/) override {
      ++calls;
      return {.status = 500};
    }
    std::atomic<int> calls = 0;
  };
  const auto failing = std::make_shared<Failing>();
  const FrontCluster fails(options);
  fails.services->Map({"default", "ext"}, failing);
  AwaitReason(fails.api, "FailedDiscoveryCheck");
  const Value version = fails.api.Get(kExampleService)["metadata"]["resourceVersion"];
  const int calls = failing->calls;
  AwaitTrue([&] { return failing->calls >= calls + 4; });
  CHECK(fails.api.Get(kExampleService)["metadata"]["resourceVersion"] == version);
  CHECK(reaches.api.Get(kThings).code == 200);
  CHECK(fails.api.Get(kThings).code == 503);
}

TEST_CASE("servers add their authorities to those that extension servers are told of") {
  const std::string path =
      "/api/v1/namespaces/kube-system/configmaps/extension-apiserver-authentication";
  const auto storage = MakeMemoryStorage({});
  const auto start = [&](AggregationOptions options) {
    return Cluster({.server = {.storage = storage}, .builtin = {.aggregation = std::move(options)}})
        .Get(path);
  };
  CHECK(start({}).code == 404);
  const http::Credentials one = Ok(http::MakeCertificateAuthority("one"));
  const http::Credentials two = Ok(http::MakeCertificateAuthority("two"));
  CHECK(start({.client_authorities = one.key + one.certificate})["data"] ==
        Value(Value::Map{{"client-ca-file", one.certificate}}));

  const AggregationOptions both{
      .request_header = {.authorities = two.certificate, .allowed_names = {"front"}},
      .client_authorities = two.certificate + one.certificate};
  const Answer merged = start(both);
  CHECK(merged["data"]["client-ca-file"].as_string() == one.certificate + two.certificate);
  CHECK(merged["data"]["requestheader-client-ca-file"].as_string() == two.certificate);
  CHECK(merged["data"]["requestheader-allowed-names"] == R"(["front"])");
  CHECK(merged["data"]["requestheader-extra-headers-prefix"] == R"(["X-Remote-Extra-"])");
  CHECK(start(both).body == merged.body);

  CHECK(absl::IsInvalidArgument(
      CreateControlPlane(
          {.builtin = {.aggregation = {.proxy_client = {{one.certificate, two.key}}}}})
          .status()));
}

}  // namespace
}  // namespace keelson::test
