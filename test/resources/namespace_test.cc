// SPDX-License-Identifier: Apache-2.0
#include "resources/pods.h"

namespace keelson::test {
namespace {

TEST_CASE("a deleted namespace takes nothing new, and goes once it is finalized") {
  const Cluster cluster;
  const std::string team = "/api/v1/namespaces/team";
  CHECK(cluster.Post(team + "/configmaps", "metadata: {name: a}").code == 404);
  const Value created = cluster.Create("/api/v1/namespaces", "metadata: {name: team}");
  CHECK(created["metadata"]["labels"]["kubernetes.io/metadata.name"] == "team");
  cluster.Create(team + "/configmaps", "metadata: {name: a}");

  CHECK(cluster.Delete(team)["status"]["phase"] == "Terminating");
  CHECK(cluster.Post(team + "/configmaps", "metadata: {name: b}").code == 403);
  CHECK(cluster.MergePatch(team + "/configmaps/a", "data: {k: v}").code == 200);
  CHECK(cluster.MergePatch(team, "spec: null")["spec"] == Yaml("finalizers: [kubernetes]"));
  CHECK(CodeAndCauses(cluster.MergePatch(team + "/status", "status: {phase: Active}")) ==
        "422 Invalid status.Phase");
  CHECK(cluster.MergePatch(team + "/finalize", "spec: null").code == 405);
  CHECK(cluster.Put(team + "/finalize", Yaml("metadata: {name: team}")).code == 200);
  CHECK(cluster.Get(team).code == 404);
}

TEST_CASE("the system's namespaces cannot be deleted, nor can all at once") {
  const Cluster cluster;
  CHECK(cluster.Delete("/api/v1/namespaces/kube-system").code == 403);
  CHECK(cluster.Delete("/api/v1/namespaces").code == 405);
}

TEST_CASE("a failed precondition of a namespace's deletion names the resource") {
  const Cluster cluster;
  cluster.Create("/api/v1/namespaces", "metadata: {name: team}");
  const Answer refused = cluster.Delete("/api/v1/namespaces/team", "{preconditions: {uid: x}}");
  CHECK(refused.code == 409);
  CHECK(refused["details"]["kind"] == "namespaces");
}

}  // namespace
}  // namespace keelson::test
