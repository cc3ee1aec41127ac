// SPDX-License-Identifier: Apache-2.0
#include "keelson/controllers/replication.h"

#include "absl/strings/str_cat.h"
#include "keelson/api/core/v1/replication_controller.pb.h"
#include "keelson/controller/conditions.h"
#include "keelson/controller/owner.h"
#include "keelson/testing/env.h"
#include "support/rest_client.h"
#include "support/spoil.h"

namespace keelson::test {
namespace {

using core::v1::Pod;
using core::v1::ReplicationController;

struct ReplicationRig {
  void AddOwner(int replicas, const std::string& more = "") const {
    env.Create<ReplicationController>(
        absl::StrCat("{metadata: {name: web}, spec: {", more, "replicas: ", replicas,
                     ", template: {metadata: {labels: {app: web}},"
                     " spec: {containers: [{name: c, image: i}]}}}}"));
  }
  ReplicationController AwaitStatus(
      const std::function<bool(const core::v1::ReplicationControllerStatus&)>& done) const {
    return Ok(env.Await<ReplicationController>({"default", "web"}, [&](const auto& owner) {
      return owner.status().observed_generation() == owner.metadata().generation() &&
             done(owner.status());
    }));
  }
  void AwaitReplicas(int count) const {
    AwaitStatus([&](const auto& status) { return status.replicas() == count; });
  }
  // Once there are that many.
  std::vector<Pod> AwaitPods(std::size_t count, const std::string& fields = "") const {
    const Context ctx = env.context();
    auto changes = Ok(pods.Watch(ctx));
    while (true) {
      auto now = Ok(pods.List(ctx, {.fields = fields})).items;
      if (now.size() == count) return now;
      REQUIRE(Ok(changes.Next(ctx)).has_value());
    }
  }
  void SetStatus(const Pod& pod, const std::string& status) const {
    REQUIRE_OK(pods.PatchStatus(env.context(), pod.metadata().name(), PatchType::kMerge,
                                Yaml("{status: {" + status + "}}")));
  }
  void MakeReady(const Pod& pod) const {
    SetStatus(pod, absl::StrCat("phase: Running, conditions: [{type: Ready, status: 'True', "
                                "lastTransitionTime: '",
                                FormatRfc3339(env.clock()->Now()), "'}]"));
  }

  testing::Env env{testing::EnvOptions{.manual_clock = true}};
  const Api<Pod> pods{env.client(), "default"};
  const Api<ReplicationController> owners{env.client(), "default"};
};

TEST_CASE("a replication controller with no workers is refused") {
  testing::Env env({.controllers = false});
  CHECK(absl::IsInvalidArgument(AddReplicationController(env.manager(), {.workers = 0})));
}

TEST_CASE("a pod that cannot be decoded is named, and is not replaced") {
  ReplicationRig rig{testing::Env({.controllers = false, .customize = SpoilLists})};
  rig.env.Create<Pod>(
      "{metadata: {name: web-1, labels: {app: web}},"
      " spec: {containers: [{name: c, image: i, resources: {requests: {cpu: 123m}}}]}}");
  rig.AddOwner(1);
  REQUIRE_OK(AddReplicationController(rig.env.manager()));

  const auto owner =
      rig.AwaitStatus([](const auto& status) { return !status.conditions().empty(); });
  CHECK_THAT(owner.status().conditions(0).message(), test::Contains("default/web-1"));
  CHECK(rig.env.traffic().Requests({.verb = "create", .resource = "pods"}).empty());
}

TEST_CASE("a ReplicationController gets exactly its pods, and they go with it") {
  const ReplicationRig rig;
  rig.AddOwner(20);
  rig.AwaitReplicas(20);
  const std::vector<Pod> made = Ok(rig.pods.List(rig.env.context())).items;
  REQUIRE(made.size() == 20);
  CHECK(made[0].metadata().name().starts_with("web-"));
  CHECK(ControllerOf(made[0].metadata())->name() == "web");

  REQUIRE_OK(rig.owners.Delete(rig.env.context(), "web",
                               {.propagation = DeleteOptions::Propagation::kBackground}));
  CHECK(rig.AwaitPods(0).empty());
}

TEST_CASE("scaling down keeps the pods that are ready") {
  const ReplicationRig rig;
  rig.AddOwner(5);
  const Pod kept = rig.AwaitPods(5)[2];
  rig.MakeReady(kept);
  rig.AwaitStatus([](const auto& status) { return status.ready_replicas() == 1; });

  REQUIRE_OK(rig.owners.Scale(rig.env.context(), "web", 1));
  rig.AwaitReplicas(1);
  CHECK(rig.AwaitPods(1)[0].metadata().uid() == kept.metadata().uid());
}

TEST_CASE("a ReplicationController's failed pod is replaced, and stays") {
  const ReplicationRig rig;
  rig.AddOwner(1);
  for (int i = 0; i < 3; ++i) {
    rig.SetStatus(rig.AwaitPods(1, "status.phase=Pending")[0], "phase: Failed");
  }
  CHECK(rig.AwaitPods(4).size() == 4);
}

TEST_CASE("a matching pod is adopted, and one that stops matching is let go and replaced") {
  const ReplicationRig rig;
  rig.env.Create<Pod>(
      "{metadata: {name: stray, labels: {app: web}}, spec: {containers: [{name: c, image: i}]}}");
  rig.AddOwner(1);
  rig.AwaitReplicas(1);
  CHECK(ControllerOf(rig.AwaitPods(1)[0].metadata())->name() == "web");

  REQUIRE_OK(rig.pods.Patch(rig.env.context(), "stray", PatchType::kMerge,
                            Yaml("{metadata: {labels: {app: other}}}")));
  const Pod released = rig.AwaitPods(2)[0];
  CHECK(released.metadata().name() == "stray");
  CHECK(released.metadata().owner_references().empty());
  CHECK(released.spec().containers(0).image() == "i");
}

TEST_CASE("a ready pod is available after minReadySeconds") {
  const ReplicationRig rig;
  rig.AddOwner(1, "minReadySeconds: 10, ");
  rig.MakeReady(rig.AwaitPods(1)[0]);
  CHECK(rig.AwaitStatus([](const auto& status) { return status.ready_replicas() == 1; })
            .status()
            .available_replicas() == 0);
  rig.env.Advance(absl::Seconds(10));
  rig.AwaitStatus([](const auto& status) { return status.available_replicas() == 1; });
}

TEST_CASE("a pod that cannot be created shows in the ReplicationController's conditions") {
  const ReplicationRig rig;
  rig.env.Apply(
      "{apiVersion: v1, kind: LimitRange, metadata: {name: a},"
      " spec: {limits: [{type: Pod, min: {cpu: '1'}}]}}");
  rig.AddOwner(1);
  const auto failed = rig.AwaitStatus([](const auto& status) { return status.conditions_size(); });
  CHECK(failed.status().conditions(0).type() == "ReplicaFailure");
  CHECK(failed.status().conditions(0).reason() == "FailedCreate");
}

}  // namespace
}  // namespace keelson::test
