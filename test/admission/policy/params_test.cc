// SPDX-License-Identifier: Apache-2.0
#include "admission/policy/support.h"
#include "crd/widgets.h"

namespace keelson::test {
namespace {

using test::Contains;

const std::string kSecretParams = "paramKind: {apiVersion: v1, kind: Secret}";

std::string ParamRef(const std::string& fields, const std::string& action = "Deny") {
  return kDeny + ", paramRef: {parameterNotFoundAction: " + action + ", " + fields + "}";
}

TEST_CASE("a policy must hold for each parameter that its binding selects") {
  const Cluster cluster;
  const auto add = [&](const std::string& home, const std::string& name, const std::string& label) {
    cluster.Create("/api/v1/namespaces/" + home + "/secrets",
                   "{metadata: {name: " + name + ", labels: {ban: " + label + "}}}");
  };
  AddPolicy(cluster, kSecretParams +
                         ", validations: [{expression: '!(params.metadata.name in object.data)'}]");
  Bind(cluster, ParamRef("selector: {matchLabels: {ban: here}}"));
  CHECK_THAT(Denial(TryMap(cluster, "k: v")), Contains("no params found"));
  cluster.MergePatch(kBindings + "/p", "{spec: {paramRef: {parameterNotFoundAction: Allow}}}");
  CHECK(TryMap(cluster, "a: v").code == 201);

  add("default", "a", "here");
  add("default", "b", "here");
  add("default", "c", "never");
  add("kube-system", "d", "here");
  CHECK(TryMap(cluster, "a: v").code == 422);
  CHECK(TryMap(cluster, "b: v").code == 422);
  CHECK(TryMap(cluster, "c: v, d: v").code == 201);
  cluster.MergePatch(kBindings + "/p", "{spec: {paramRef: {namespace: kube-system}}}");
  CHECK(TryMap(cluster, "d: v").code == 422);
}

TEST_CASE("a custom parameter is read as it now is, in the version that the policy names") {
  Cluster cluster;
  AddPolicy(cluster,
            "paramKind: {apiVersion: example.com/v2, kind: Limit}, validations: [{expression: "
            "\"size(object.data) <= params.max && params.apiVersion == 'example.com/v2'\"}]");
  Bind(cluster, ParamRef("name: l"));
  CHECK_THAT(Denial(TryMap(cluster, "a: v")), Contains("failed to find resource"));

  Define(cluster, Yaml(kLimitDefinition));
  const std::string limits = "/apis/example.com/v1/limits";
  cluster.Create(limits, "{apiVersion: example.com/v1, kind: Limit, metadata: {name: l}, max: 1}");
  CHECK(TryMap(cluster, "a: v").code == 201);
  CHECK(TryMap(cluster, "a: v, b: v").code == 422);
  cluster.MergePatch(limits + "/l", "{max: 2}");
  CHECK(TryMap(cluster, "a: v, b: v").code == 201);
  cluster.MergePatch(kBindings + "/p", "{spec: {paramRef: {namespace: default}}}");
  CHECK_THAT(Denial(TryMap(cluster, "a: v")), Contains("must not be provided"));
}

TEST_CASE("whoever names parameters must be allowed to read them, even with the plugin disabled") {
  ControlPlaneOptions options;
  if (GENERATE(false, true)) options.builtin.admission.disabled = {"ValidatingAdmissionPolicy"};
  const Cluster cluster(options);
  const std::string rbac = "/apis/rbac.authorization.k8s.io/v1/";
  cluster.Create(rbac + "clusterroles",
                 "{metadata: {name: author}, rules: [{apiGroups: [admissionregistration.k8s.io], "
                 "resources: ['*'], verbs: ['*']}, {apiGroups: [''], resources: [secrets], verbs: "
                 "[get], resourceNames: [mine]}, {apiGroups: [''], resources: [configmaps], verbs: "
                 "[get]}]}");
  cluster.Create(rbac + "clusterrolebindings",
                 "{metadata: {name: author}, roleRef: {kind: ClusterRole, name: author}, subjects: "
                 "[{kind: User, name: author}]}");
  const RestClient author = cluster.As({.name = "author"});
  const auto bind = [&](const std::string& fields) {
    return author
        .Post(kBindings + "?dryRun=All",
              "{metadata: {name: b}, spec: {policyName: p, " + ParamRef(fields) + "}}")
        .Causes();
  };
  const std::vector<std::string> refused = {"Forbidden spec.paramRef"};
  CHECK(bind("name: mine") == refused);

  AddPolicy(author,
            "paramKind: {apiVersion: v1, kind: ConfigMap}, validations: [{expression: 'true'}]");
  const std::string to_secrets = "{spec: {" + kSecretParams + "}}";
  CHECK(author.MergePatch(kPolicies + "/p", to_secrets).Causes() ==
        std::vector<std::string>{"Forbidden spec.paramKind"});
  CHECK(cluster.MergePatch(kPolicies + "/p", to_secrets).code == 200);
  CHECK(author.MergePatch(kPolicies + "/p", "{spec: {failurePolicy: Ignore}}").code == 200);
  CHECK(bind("name: mine").empty());
  CHECK(bind("name: theirs") == refused);
  CHECK(bind("selector: {}") == refused);
}

}  // namespace
}  // namespace keelson::test
