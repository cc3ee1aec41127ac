// SPDX-License-Identifier: Apache-2.0
#include "support/cluster.h"

namespace keelson {
namespace {

using Catch::Matchers::StartsWith;
using test::Contains;
using test::Yaml;

constexpr char kHome[] = "/api/v1/namespaces/default/";

test::Cluster ClusterWith(const std::string& plugin) {
  return test::Cluster({.builtin = {.admission = {.enabled = {plugin}}}});
}

std::string Under(const std::string& path) { return kHome + path; }

std::string PodWith(const std::string& spec, const std::string& container = "",
                    const std::string& metadata = "") {
  return "{metadata: {generateName: p, " + metadata +
         "}, spec: {containers: [{name: c, image: i, " + container + "}], " + spec + "}}";
}

TEST_CASE("an enabled plugin must be one that keelson has, and not disabled too") {
  const auto refusal = [](admission::DefaultPluginOptions plugins) {
    return test::MessageOf(CreateControlPlane({.builtin = {.admission = std::move(plugins)}}));
  };
  CHECK_THAT(refusal({.enabled = {"NodeRestriction"}}),
             Contains("cannot enable the admission plugin \"NodeRestriction\""));
  CHECK_THAT(refusal({.disabled = {"Priority"}, .enabled = {"Priority"}}),
             Contains("\"Priority\" is both enabled and disabled"));
}

TEST_CASE("with only_enabled, no other plugin runs") {
  const test::Cluster cluster(
      {.builtin = {.admission = {.enabled = {"Priority"}, .only_enabled = true}}});

  const Value spec = cluster.Create(Under("pods"), PodWith(""))["spec"];

  CHECK(spec["priority"] == 0);
  CHECK(spec.Find("tolerations") == nullptr);
}

TEST_CASE("a pod needs its service account, and gets that one's token and pull secrets") {
  const test::Cluster cluster = ClusterWith("ServiceAccount");
  const test::Answer early = cluster.Post(Under("pods"), PodWith(""));
  CHECK(early.code == 403);
  CHECK_THAT(early["message"].as_string(),
             Contains("error looking up service account default/default"));
  cluster.Create(Under("serviceaccounts"),
                 "{metadata: {name: default}, imagePullSecrets: [{name: key}]}");

  const Value spec = cluster.Create(Under("pods"), PodWith(""))["spec"];

  CHECK(spec["serviceAccountName"] == "default");
  CHECK(spec["imagePullSecrets"] == Yaml("[{name: key}]"));
  const Value& volume = spec["volumes"].as_array().at(0);
  CHECK_THAT(volume["name"].as_string(), StartsWith("kube-api-access-"));
  CHECK(volume["projected"] == Yaml(R"({defaultMode: 420, sources: [
      {serviceAccountToken: {expirationSeconds: 3607, path: token}},
      {configMap: {name: kube-root-ca.crt, items: [{key: ca.crt, path: ca.crt}]}},
      {downwardAPI: {items: [
        {path: namespace, fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}}]}}]})"));
  CHECK(spec["containers"].as_array().at(0)["volumeMounts"] ==
        Yaml("[{readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, name: " +
             volume["name"].as_string() + "}]"));
}

TEST_CASE("a pod's word on mounting the token goes before its account's") {
  const test::Cluster cluster = ClusterWith("ServiceAccount");
  cluster.Create(Under("serviceaccounts"),
                 "{metadata: {name: default}, automountServiceAccountToken: false}");
  const auto volumes = [&](const std::string& spec) {
    return cluster.Create(Under("pods"), PodWith(spec))["spec"]["volumes"].as_array().size();
  };

  CHECK(volumes("") == 0);
  CHECK(volumes("automountServiceAccountToken: true") == 1);
}

TEST_CASE("an account can keep its pods to the Secrets that it lists") {
  const test::Cluster cluster = ClusterWith("ServiceAccount");
  cluster.Create(Under("serviceaccounts"), R"({secrets: [{name: ours}], metadata: {name: default,
      annotations: {kubernetes.io/enforce-mountable-secrets: 'true'}}})");
  const auto code = [&](const std::string& spec, const std::string& container = "") {
    return cluster.Post(Under("pods"), PodWith(spec, container)).code;
  };

  CHECK(code("volumes: [{name: v, secret: {secretName: ours}}]") == 201);
  CHECK(code("volumes: [{name: v, secret: {secretName: theirs}}]") == 403);
  CHECK(code("", "envFrom: [{secretRef: {name: theirs}}]") == 403);
  CHECK(code("", "env: [{name: A, valueFrom: {secretKeyRef: {name: theirs, key: k}}}]") == 403);
  CHECK(code("imagePullSecrets: [{name: ours}]") == 403);
}

TEST_CASE("a mirror pod needs no account, and may have neither one nor a Secret") {
  const test::Cluster cluster = ClusterWith("ServiceAccount");
  const auto code = [&](const std::string& spec) {
    return cluster
        .Post(Under("pods"),
              PodWith("nodeName: a, " + spec, "", "annotations: {kubernetes.io/config.mirror: x}"))
        .code;
  };

  CHECK(code("") == 201);
  CHECK(code("serviceAccountName: default") == 403);
  CHECK(code("volumes: [{name: v, projected: {sources: [{secret: {name: s}}]}}]") == 403);
  CHECK(code("volumes: [{name: v, csi: {driver: d, nodePublishSecretRef: {name: s}}}]") == 403);
}

TEST_CASE("changing owners takes the right to delete, and blocking one the right to finalize it") {
  const test::Cluster cluster = ClusterWith("OwnerReferencesPermissionEnforcement");
  const auto grant = [&](const std::string& name, const std::string& rule) {
    const std::string rbac = "/apis/rbac.authorization.k8s.io/v1/namespaces/default/";
    const std::string metadata = "{metadata: {name: " + name + "}, ";
    cluster.Create(rbac + "roles", metadata + "rules: [{" + rule + "}]}");
    cluster.Create(rbac + "rolebindings", metadata + "roleRef: {kind: Role, name: " + name +
                                              "}, subjects: [{kind: User, name: ann}]}");
  };
  const auto owned = [](const std::string& name, const std::string& more) {
    return "metadata: {name: " + name +
           ", ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, " + more + "}]}";
  };
  const test::RestClient ann = cluster.As({.name = "ann"});
  grant("write", "apiGroups: [''], resources: [configmaps], verbs: [create, patch]");

  CHECK(ann.Post(Under("configmaps"), owned("a", "uid: one")).code == 201);
  CHECK(ann.MergePatch(Under("configmaps/a"), "data: {k: v}").code == 200);
  CHECK_THAT(ann.MergePatch(Under("configmaps/a"), owned("a", "uid: two"))["message"].as_string(),
             Contains("cannot set an ownerRef on a resource you can't delete"));
  const std::string blocking = owned("b", "uid: one, blockOwnerDeletion: true");
  CHECK_THAT(ann.Post(Under("configmaps"), blocking)["message"].as_string(),
             Contains("a resource you can't set finalizers on"));

  grant("delete", "apiGroups: [''], resources: [configmaps], verbs: [delete]");
  grant("block", "apiGroups: [apps], resources: [deployments/finalizers], verbs: [update]");
  CHECK(ann.MergePatch(Under("configmaps/a"), owned("a", "uid: two")).code == 200);
  CHECK(ann.Post(Under("configmaps"), blocking).code == 201);
}

}  // namespace
}  // namespace keelson
