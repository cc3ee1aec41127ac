// SPDX-License-Identifier: Apache-2.0
//
// This program links no other kind's rules.
#include "keelson/api/core/v1/config.pb.h"
#include "keelson/rbac/rbac.h"
#include "keelson/server/server.h"
#include "support/rest_client.h"

namespace keelson::test {
namespace {

const std::string kRbac = "/apis/rbac.authorization.k8s.io/v1";
const std::string kMaps = "/api/v1/namespaces/a/configmaps";

TEST_CASE("a server of one's own kinds authorizes by roles, and lets nobody escalate") {
  const Server server = Ok(Server::Create(
      {.resources = {{.kind = KindOf<core::v1::ConfigMap>()}}, .extensions = {Rbac()}}));
  REQUIRE_OK(server.WaitUntilReady(TestContext()));
  const RestClient admin(server.Connect());
  const RestClient ann(server.Connect({.name = "ann", .groups = {"system:authenticated"}}));
  CHECK(ann.Get("/apis").code == 200);
  CHECK(ann.Get(kMaps).code == 403);

  const Value binding = admin.Create(kRbac + "/namespaces/a/rolebindings", R"({metadata: {name: b},
      roleRef: {kind: ClusterRole, name: admin}, subjects: [{kind: User, name: ann}]})");

  CHECK(binding["roleRef"]["apiGroup"] == "rbac.authorization.k8s.io");
  CHECK(ann.Get(kMaps).code == 200);
  CHECK(ann.Get("/api/v1/namespaces/other/configmaps").code == 403);
  CHECK(ann.Post(kRbac + "/namespaces/a/roles", R"({metadata: {name: all},
      rules: [{verbs: ['*'], apiGroups: ['*'], resources: ['*']}]})")
            .code == 403);
  const Value review =
      ann.Create("/apis/authorization.k8s.io/v1/selfsubjectaccessreviews",
                 "spec: {resourceAttributes: {namespace: a, verb: list, resource: configmaps}}");
  CHECK(review["status"]["allowed"] == true);
}

TEST_CASE("such a server aggregates roles, unless it is told not to") {
  const bool aggregates = GENERATE(true, false);
  const Server server = Ok(Server::Create({.extensions = {Rbac({.aggregate_roles = aggregates})}}));
  REQUIRE_OK(server.WaitUntilReady(TestContext()));
  const RestClient admin(server.Connect());

  admin.Create(kRbac + "/clusterroles", R"({
      metadata: {name: dials, labels: {rbac.authorization.k8s.io/aggregate-to-view: 'true'}},
      rules: [{verbs: [get], apiGroups: [example.com], resources: [dials]}]})");

  const std::string view = ToJson(admin.Get(kRbac + "/clusterroles/view")["rules"]);
  CHECK((view.find("dials") != std::string::npos) == aggregates);
}

}  // namespace
}  // namespace keelson::test
