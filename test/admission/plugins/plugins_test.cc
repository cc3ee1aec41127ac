// SPDX-License-Identifier: Apache-2.0
#include "keelson/admission/builtin.h"
#include "keelson/admission/certificates.h"
#include "keelson/admission/plugin.h"
#include "keelson/admission/pod_security.h"
#include "keelson/admission/policy.h"
#include "keelson/admission/quota.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/api/core/v1/quota.pb.h"
#include "keelson/api/scheme.h"
#include "keelson/server/lookup.h"
#include "keelson/testing/env.h"
#include "support/cluster.h"

namespace keelson {
namespace {

using core::v1::LimitRange;
using core::v1::Pod;
using test::Contains;
using test::Ok;

constexpr char kPods[] = "/api/v1/namespaces/default/pods";
constexpr char kRanges[] = "/api/v1/namespaces/default/limitranges";
constexpr char kPod[] = "{metadata: {name: p}, spec: {containers: [{name: c, image: i}]}}";

TEST_CASE("a plugin works alone, and finds the store of an extension that comes after it") {
  const Extension add_ranges = [](Assembly& assembly) {
    return assembly.Add({.kind = KindOf<LimitRange>()});
  };
  const Server server = Ok(Server::Create({.resources = {{.kind = KindOf<Pod>()}},
                                           .api = {.scheme = BuiltinScheme()},
                                           .extensions = {admission::LimitRanger(), add_ranges}}));
  const test::RestClient client(server.Connect());
  client.Create(kRanges,
                "{metadata: {name: r}, spec: {limits: [{type: Container, default: {cpu: 2}}]}}");

  const Value pod = client.Create(kPods, kPod);

  CHECK(pod["spec"]["containers"].as_array().at(0)["resources"]["limits"]["cpu"] == "2");
  CHECK(pod["spec"].Find("tolerations") == nullptr);
}

TEST_CASE("each plugin needs only the kind that it reads, and passes what it has no rule for") {
  using namespace admission;
  const GroupVersionKind storage_class = {"storage.k8s.io", "v1", "StorageClass"};
  const GroupVersionKind space = {"", "v1", "Namespace"};
  const std::vector<std::pair<Extension, GroupVersionKind>> plugins = {
      {NamespaceLifecycle(), space},
      {PodSecurity(), space},
      {LimitRanger(), {"", "v1", "LimitRange"}},
      {ResourceQuota(), {"", "v1", "ResourceQuota"}},
      {Priority(), {"scheduling.k8s.io", "v1", "PriorityClass"}},
      {RuntimeClass(), {"node.k8s.io", "v1", "RuntimeClass"}},
      {DefaultIngressClass(), {"networking.k8s.io", "v1", "IngressClass"}},
      {DefaultStorageClass(), storage_class},
      {PersistentVolumeClaimResize(), storage_class},
      {TaintNodesByCondition(), {}},
      {DefaultTolerationSeconds(), {}},
      {StorageObjectInUseProtection(), {}},
      {CertificateApproval(), {}},
      {CertificateSigning(), {}},
      {CertificateSubjectRestriction(), {}},
      {ValidatingAdmissionPolicy(), {}}};
  for (int index = 0; const auto& [plugin, read] : plugins) {
    INFO("plugin " << index++);
    ServerOptions options = {.resources = {{.kind = KindOf<Pod>()}},
                             .api = {.scheme = BuiltinScheme()},
                             .extensions = {plugin}};
    if (const Kind* kind = BuiltinScheme().Find(read)) options.resources.push_back({.kind = *kind});
    const Server server = Ok(Server::Create(options));
    const test::RestClient client(server.Connect());
    if (read == space) client.Post("/api/v1/namespaces", "metadata: {name: default}");

    CHECK(client.Post(kPods, kPod).code == 201);
    CHECK(client.MergePatch(std::string(kPods) + "/p", "metadata: {labels: {a: b}}").code == 200);
    CHECK(client.Delete(std::string(kPods) + "/p").code == 200);
  }
}

TEST_CASE("a plugin whose kind is not stored fails the server, and names both") {
  const absl::Status status = Server::Create({.extensions = {admission::Priority()}}).status();

  CHECK(absl::IsFailedPrecondition(status));
  CHECK_THAT(std::string(status.message()),
             Contains("plugin Priority:") && Contains("PriorityClass"));
}

TEST_CASE("plugins are disabled by their Kubernetes names, and the others stay") {
  const testing::Env env(
      {.controllers = false,
       .disabled_admission_plugins = {"DefaultTolerationSeconds", "ServiceAccount"}});

  const Pod pod = env.Create<Pod>(kPod);

  CHECK(pod.spec().tolerations().empty());
  CHECK(pod.spec().has_priority());
}

TEST_CASE("a disabled plugin lets in what it would refuse, and the others go on refusing") {
  const std::string disabled =
      GENERATE("NamespaceLifecycle", "LimitRanger", "PodSecurity", "Priority", "RuntimeClass",
               "ValidatingAdmissionPolicy", "ResourceQuota");
  const test::Cluster cluster({.builtin = {.admission = {.disabled = {disabled}}}});
  const std::string home = "/api/v1/namespaces/default";
  const std::string policies = "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolic";
  cluster.MergePatch(home, "metadata: {labels: {pod-security.kubernetes.io/enforce: baseline}}");
  cluster.Create(kRanges,
                 "{metadata: {name: r}, spec: {limits: [{type: Container, max: {cpu: 2}}]}}");
  cluster.Create(home + "/resourcequotas", "metadata: {name: q}");
  cluster.MergePatch(home + "/resourcequotas/q/status",
                     "status: {hard: {secrets: 0}, used: {secrets: 0}}");
  cluster.Create(policies + "ies", R"({metadata: {name: p}, spec: {
      validations: [{expression: 'false', reason: Forbidden}], matchConstraints: {resourceRules: [
        {apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]}}})");
  cluster.Create(policies + "ybindings",
                 "{metadata: {name: p}, spec: {policyName: p, validationActions: [Deny]}}");
  const auto pod = [&](const std::string& spec, const std::string& container = "") {
    return cluster
        .Post(kPods, "{metadata: {name: p}, spec: {containers: [{name: c, image: i, " + container +
                         "}], " + spec + "}}")
        .code;
  };

  const std::map<std::string, int> codes = {
      {"LimitRanger", pod("", "resources: {limits: {cpu: 3}}")},
      {"PodSecurity", pod("hostPID: true")},
      {"Priority", pod("priorityClassName: none")},
      {"RuntimeClass", pod("runtimeClassName: none")},
      {"ValidatingAdmissionPolicy", cluster.Post(home + "/configmaps", "metadata: {name: c}").code},
      {"ResourceQuota", cluster.Post(home + "/secrets", "metadata: {name: s}").code},
      {"NamespaceLifecycle", cluster.Delete(home).code}};

  for (const auto& [plugin, code] : codes) {
    CAPTURE(disabled, plugin, code);
    CHECK((plugin == disabled ? code < 300 : code == 403));
  }
}

TEST_CASE("disabling an unknown plugin is an error that lists the known ones") {
  const absl::Status status =
      CreateControlPlane({.builtin = {.admission = {.disabled = {"LimitRange"}}}}).status();

  CHECK(absl::IsInvalidArgument(status));
  CHECK_THAT(std::string(status.message()),
             Contains("\"LimitRange\"") && Contains("NamespaceLifecycle, LimitRanger"));
}

TEST_CASE("an embedder's admission sees what the default plugins have done") {
  struct Trimmer final : Admission {
    absl::Status Mutate(const AdmissionRequest&, Object& object) override {
      if (auto* pod = object.TryAs<Pod>()) pod->mutable_spec()->mutable_tolerations()->RemoveLast();
      return absl::OkStatus();
    }
  };
  const testing::Env env({.controllers = false, .customize = [](ControlPlaneOptions& options) {
                            options.server.api.admission.push_back(std::make_shared<Trimmer>());
                          }});

  CHECK(env.Create<Pod>(kPod).spec().tolerations_size() == 1);
}

TEST_CASE("what is compiled of a store's objects is made again only for those that change") {
  int compilations = 0;
  std::optional<Compiled<std::string>> names;
  const Extension follow = [&](Assembly& assembly) {
    names.emplace(Ok(assembly.FindStore<LimitRange>()), [&](const Lookup::ObjectPtr& object) {
      ++compilations;
      return object->metadata().name();
    });
    return absl::OkStatus();
  };
  const Server server = Ok(Server::Create({.resources = {{.kind = KindOf<LimitRange>()}},
                                           .api = {.scheme = BuiltinScheme()},
                                           .extensions = {follow}}));
  const test::RestClient client(server.Connect());
  client.Create(kRanges, "metadata: {name: b}");
  client.Create(kRanges, "metadata: {name: c}");
  const auto before = Ok(names->List({}));
  CHECK(Ok(names->List({})) == before);

  client.Create(kRanges, "metadata: {name: a}");
  REQUIRE(client.Delete(std::string(kRanges) + "/b").code == 200);
  const auto after = Ok(names->List({}));

  REQUIRE(after->size() == 2);
  CHECK(*after->front() == "a");
  CHECK(after->back() == before->back());
  CHECK(compilations == 3);
}

}  // namespace
}  // namespace keelson
