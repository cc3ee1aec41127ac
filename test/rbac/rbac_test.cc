// SPDX-License-Identifier: Apache-2.0
#include "support/cluster.h"

namespace keelson::test {
namespace {

const std::string kRbac = "/apis/rbac.authorization.k8s.io/v1";
const std::string kRoles = kRbac + "/namespaces/default/roles";
const std::string kRoleBindings = kRbac + "/namespaces/default/rolebindings";
const std::string kReviews = "/apis/authorization.k8s.io/v1";

// Binds a new role with those rules to the user "ann", in the default namespace.
RestClient AnnWith(const Cluster& cluster, const std::string& rules) {
  cluster.Create(kRoles, "{metadata: {name: ann}, rules: " + rules + "}");
  cluster.Create(kRoleBindings, R"({metadata: {name: ann}, roleRef: {kind: Role, name: ann},
                                    subjects: [{kind: User, name: ann}]})");
  return cluster.As({.name = "ann"});
}

TEST_CASE("a role grants just its verbs, resources, names and namespace, until it is unbound") {
  const Cluster cluster;
  const RestClient ann = AnnWith(cluster, R"([
      {apiGroups: [""], resources: [configmaps], verbs: [get, list], resourceNames: [a]},
      {apiGroups: ["*"], resources: ["*/status"], verbs: [get]}])");
  const std::string here = "/api/v1/namespaces/default/";
  CHECK(ann.Get(here + "configmaps/a").code == 404);
  CHECK(ann.Get(here + "configmaps?fieldSelector=metadata.name=a").code == 200);
  CHECK(ann.Get(here + "pods/p/status").code == 404);
  for (const std::string& path : {here + "configmaps/b", here + "configmaps", here + "pods/p",
                                  std::string("/api/v1/namespaces/kube-system/configmaps/a")}) {
    INFO(path);
    CHECK(ann.Get(path).code == 403);
  }
  CHECK(ann.Delete(here + "configmaps/a").code == 403);
  CHECK(cluster.As({.name = "bob", .groups = {"ann"}}).Get(here + "configmaps/a").code == 403);

  REQUIRE(cluster.Delete(kRoleBindings + "/ann").code == 200);
  CHECK(ann.Get(here + "configmaps/a").code == 403);
}

TEST_CASE("a refusal names the bound roles that do not exist, and the others still grant") {
  const Cluster cluster;
  const RestClient ann =
      AnnWith(cluster, R"([{apiGroups: [""], resources: [pods], verbs: [list]}])");
  const auto bind = [&](const std::string& name, const std::string& kind) {
    cluster.Create(kRoleBindings, "{metadata: {name: " + name + "}, roleRef: {kind: " + kind +
                                      ", name: gone}, subjects: [{kind: User, name: ann}]}");
  };
  const auto refusal = [&]() -> std::string {
    return ann.Get("/api/v1/namespaces/default/secrets")["message"].as_string();
  };
  const std::string gone = R"(role.rbac.authorization.k8s.io "gone" not found)";
  bind("a1", "Role");
  bind("a2", "Role");
  CHECK_THAT(refusal(), test::Contains(R"("default": RBAC: )" + gone));
  bind("a3", "ClusterRole");
  CHECK_THAT(refusal(), test::Contains("RBAC: [" + gone + ", cluster" + gone + "]"));
  CHECK(ann.Get("/api/v1/namespaces/default/pods").code == 200);
  CHECK(ann.Post(kReviews + "/selfsubjectrulesreviews", "{spec: {namespace: default}}").code ==
        201);
}

TEST_CASE("the default roles can be bound to a service account of the binding's namespace") {
  const Cluster cluster;
  cluster.Create(kRoleBindings, R"({metadata: {name: a}, roleRef: {kind: ClusterRole, name: view},
                                    subjects: [{kind: ServiceAccount, name: bot}]})");
  const RestClient bot = cluster.As({.name = "system:serviceaccount:default:bot"});
  CHECK(bot.Get("/api/v1/namespaces/default/pods").code == 200);
  CHECK(bot.Get("/api/v1/namespaces/default/secrets").code == 403);
  CHECK(bot.Get("/api/v1/pods").code == 403);
  CHECK(cluster.As({.name = "system:serviceaccount:other:bot"})
            .Get("/api/v1/namespaces/default/pods")
            .code == 403);
}

TEST_CASE("nobody writes a role with rights that they lack") {
  const Cluster cluster;
  const RestClient ann = AnnWith(cluster, R"([
      {apiGroups: [rbac.authorization.k8s.io], resources: [roles], verbs: [create, patch]},
      {apiGroups: [""], resources: [pods], verbs: [get]},
      {apiGroups: [""], resources: [secrets], verbs: [get], resourceNames: [a, ""]}])");
  const auto [rule, code] = GENERATE(table<std::string, int>({
      {"resources: [pods], verbs: [get]", 201},
      {"resources: [pods], verbs: [get], resourceNames: [x]", 201},
      {"resources: [secrets], verbs: [get], resourceNames: [a]", 201},
      {"resources: [secrets], verbs: [get]", 403},
      {"resources: [secrets], verbs: [get], resourceNames: [a, b]", 403},
      {"resources: [pods], verbs: ['*']", 403},
      {"resources: ['*'], verbs: [get]", 403},
      {"resources: [pods/log], verbs: [get]", 403},
  }));
  INFO(rule);
  const std::string rules = "rules: [{apiGroups: [''], " + rule + "}]";
  CHECK(ann.Post(kRoles, "{metadata: {name: new}, " + rules + "}").code == code);
  CHECK(ann.MergePatch(kRoles + "/ann", "{" + rules + "}").code == (code == 201 ? 200 : 403));
}

TEST_CASE("a role too vast to compare is refused at once") {
  const Cluster cluster;
  const RestClient ann =
      AnnWith(cluster, "[{apiGroups: ['*'], resources: ['*'], verbs: [create]}]");
  const Value many = Value::Array(2000, "create");
  const Value role = Value::Map{
      {"metadata", Yaml("{name: vast}")},
      {"rules",
       Value::Array{Value::Map{{"apiGroups", many}, {"resources", many}, {"verbs", many}}}}};
  CHECK_THAT(ann.Send("POST", kRoles, role)["message"].as_string(), test::Contains("too many"));
}

TEST_CASE("binding a role takes its rights or the bind verb") {
  const Cluster cluster;
  const RestClient ann = AnnWith(cluster, R"([
      {apiGroups: ["*"], resources: [rolebindings], verbs: [create]},
      {apiGroups: ["*"], resources: [clusterroles], verbs: [bind], resourceNames: [view]}])");
  const auto bind = [&](const std::string& kind, const std::string& name) {
    return ann
        .Post(kRoleBindings,
              "{metadata: {generateName: b}, roleRef: {kind: " + kind + ", name: " + name + "}}")
        .code;
  };
  CHECK(bind("ClusterRole", "view") == 201);
  CHECK(bind("Role", "ann") == 201);
  CHECK(bind("ClusterRole", "edit") == 403);
  CHECK(bind("Role", "absent") == 404);
}

TEST_CASE("roles and bindings are validated") {
  const Cluster cluster;
  using Causes = std::vector<std::string>;
  CHECK(cluster
            .Post(kRoles,
                  "{metadata: {name: 'a:b'}, rules: [{}, {verbs: [get], nonResourceURLs: [/x]}]}")
            .Causes() == Causes{"Invalid rules[1].nonResourceURLs", "Required rules[0].apiGroups",
                                "Required rules[0].resources", "Required rules[0].verbs"});
  CHECK(cluster
            .Post(kRbac + "/clusterrolebindings", R"({metadata: {name: a},
            roleRef: {kind: Role, name: a}, subjects: [{kind: ServiceAccount, name: a}]})")
            .Causes() == Causes{"NotSupported roleRef.kind", "Required subjects[0].namespace"});
  AnnWith(cluster, "[]");
  CHECK(cluster.MergePatch(kRoleBindings + "/ann", "{roleRef: {name: b}}").Causes() ==
        Causes{"Invalid roleRef"});
}

TEST_CASE("reviews say who a caller is and what they may do") {
  const Cluster cluster({.server = {.api = {.authenticators = {MakeBearerTokenAuthenticator(
                                                {{"t", {.name = "ann"}}})}}}});
  const RestClient ann = AnnWith(cluster, "[{apiGroups: [''], resources: [pods], verbs: [list]}]");
  const std::string list = "resourceAttributes: {namespace: default, verb: list, resource: pods}";
  const std::string health = "nonResourceAttributes: {verb: get, path: /healthz}";

  CHECK(ann.Create(kReviews + "/selfsubjectaccessreviews",
                   "{spec: {" + list + "}}")["status"]["allowed"] == true);
  CHECK(ann.Post(kReviews + "/subjectaccessreviews", "{spec: {user: ann, " + list + "}}").code ==
        403);
  CHECK(cluster.Create(kReviews + "/namespaces/default/localsubjectaccessreviews",
                       "{spec: {user: bob, " + list + "}}")["status"]["allowed"] == false);
  CHECK(cluster.Post(kReviews + "/subjectaccessreviews", "{spec: {" + list + ", " + health + "}}")
            .Causes() ==
        std::vector<std::string>{"Invalid spec.nonResourceAttributes", "Invalid spec.user"});
  CHECK(ann.Create(kReviews + "/selfsubjectrulesreviews",
                   "{spec: {namespace: default}}")["status"]["resourceRules"]
            .as_array()
            .back()["resources"] == Yaml("[pods]"));

  const std::string identity = "/apis/authentication.k8s.io/v1";
  const Value who = Yaml("{username: ann, groups: ['system:authenticated']}");
  CHECK(ann.Create(identity + "/selfsubjectreviews", "{}")["status"]["userInfo"] == who);
  CHECK(cluster.Create(identity + "/tokenreviews", "{spec: {token: t}}")["status"]["user"] == who);
  CHECK(cluster.Create(identity + "/tokenreviews", "{spec: {token: x}}")["status"]["authenticated"]
            .is_null());
}

TEST_CASE("the reviews ask the authorizer and authenticators that an extension adds") {
  struct NoSecretsForAnn final : Authorizer {
    Decision Authorize(const Context&, const User& user, const Access& access) override {
      if (user.name != "ann" || access.resource.resource != "secrets") return {};
      return {Decision::kDeny, "not today"};
    }
  };
  const Extension extension = [](Assembly& assembly) {
    ApiServerOptions& api = assembly.api;
    api.authorizer = ChainAuthorizers({std::make_shared<NoSecretsForAnn>(), api.authorizer});
    api.authenticators.push_back(MakeBearerTokenAuthenticator({{"t", {.name = "ann"}}}));
    return absl::OkStatus();
  };
  const Cluster cluster({.server = {.extensions = {extension}}});
  const RestClient ann = AnnWith(cluster, R"([{apiGroups: [""], resources: ["*"], verbs: [get]}])");
  const std::string asked =
      "resourceAttributes: {namespace: default, verb: get, resource: secrets}";

  CHECK(ann.Get("/api/v1/namespaces/default/secrets/a").code == 403);
  const Value denied = Yaml("{allowed: false, denied: true, reason: not today}");
  CHECK(ann.Create(kReviews + "/selfsubjectaccessreviews", "spec: {" + asked + "}")["status"] ==
        denied);
  for (const char* path :
       {"/subjectaccessreviews", "/namespaces/default/localsubjectaccessreviews"}) {
    CHECK(cluster.Create(kReviews + path, "spec: {user: ann, " + asked + "}")["status"] == denied);
  }
  CHECK(ann.Create(kReviews + "/selfsubjectrulesreviews",
                   "spec: {namespace: default}")["status"]["incomplete"] == Value(true));
  CHECK(cluster.Create("/apis/authentication.k8s.io/v1/tokenreviews",
                       "spec: {token: t}")["status"]["user"]["username"] == "ann");
}

TEST_CASE("deleting the default bindings takes discovery and the version away, but not health") {
  const Cluster cluster;
  const RestClient ann = cluster.As({.name = "ann"});
  for (const char* path : {"/apis", "/version"}) CHECK(ann.Get(path).code == 200);
  for (const char* name : {"system:discovery", "system:public-info-viewer"}) {
    REQUIRE(cluster.Delete(kRbac + "/clusterrolebindings/" + name).code == 200);
  }
  for (const char* path : {"/apis", "/version"}) CHECK(ann.Get(path).code == 403);
  CHECK(ann.Get("/readyz").code == 200);
}

}  // namespace
}  // namespace keelson::test
