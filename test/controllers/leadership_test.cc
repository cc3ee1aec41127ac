// SPDX-License-Identifier: Apache-2.0
//
// Who runs the built-in controllers, when several could.
#include <condition_variable>
#include <mutex>
#include <optional>

#include "absl/strings/str_cat.h"
#include "keelson/api/coordination/v1/types.pb.h"
#include "keelson/api/core/v1/replication_controller.pb.h"
#include "keelson/meta/time.h"
#include "keelson/storage/memory.h"
#include "keelson/testing/env.h"
#include "support/check.h"

namespace keelson::test {
namespace {

using core::v1::Pod;
using core::v1::ReplicationController;

void AddReplicas(const testing::Env& env, const std::string& name, int replicas) {
  env.Create<ReplicationController>(
      absl::StrCat("{metadata: {name: ", name, "}, spec: {replicas: ", replicas,
                   ", template: {metadata: {labels: {app: ", name,
                   "}}, spec: {containers: [{name: c, image: i}]}}}}"));
}

void AwaitReadyReplicas(const testing::Env& env, const std::string& name) {
  REQUIRE_OK(env.Await<ReplicationController>({"default", name}, [](const auto& owner) {
    return owner.status().ready_replicas() == owner.spec().replicas();
  }));
}

bool IsRunning(const Pod& pod) { return pod.status().phase() == "Running"; }

bool HasRunQueue(const testing::Env& env, const std::string& name) {
  const ApiReply reply =
      Ok(RequestBuilder(env.client(), "GET").AbsPath("metrics").Do(env.context()));
  return reply.body.find("workqueue_adds_total{name=\"" + name + "\"}") != std::string::npos;
}

TEST_CASE("of two servers on one store, one runs the controllers and nodes, and then the other") {
  const auto storage = MakeMemoryStorage();
  const testing::EnvOptions options{
      .nodes = 2, .customize = [&](ControlPlaneOptions& plane) { plane.server.storage = storage; }};
  std::optional<testing::Env> first(std::in_place, options);
  AddReplicas(*first, "early", 1);
  AwaitReadyReplicas(*first, "early");
  const testing::Env second(options);
  AddReplicas(second, "web", 20);
  AwaitReadyReplicas(second, "web");
  for (const char* queue : {"replication", "scheduler", "pods"}) {
    CHECK(HasRunQueue(*first, queue));
    REQUIRE(!HasRunQueue(second, queue));
  }

  first.reset();
  AddReplicas(second, "late", 3);
  AwaitReadyReplicas(second, "late");
  CHECK(Ok(Api<Pod>(second.client()).List(second.context())).items.size() == 24);
}

// An Env beside which a test plays one of Kubernetes' own programs.
struct Beside {
  void Hold(const std::string& program, absl::Duration age = {}) const {
    env.Apply(absl::StrCat("{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: ",
                           program, ", namespace: kube-system}, spec: {holderIdentity: it, ",
                           "leaseDurationSeconds: 15, renewTime: '",
                           FormatRfc3339Micro(env.clock()->Now() - age), "'}}"));
  }
  bool Yields() {
    std::unique_lock lock(mutex);
    return Context()
        .WithTimeout(absl::Seconds(10))
        .Wait(lock, logged, [&] { return yielded; })
        .ok();
  }
  // Work for the other program comes while ours say that they leave it. They are held there until a
  // node has run a pod, which gives any that still run the time to take that work.
  void Note(const LogRecord& record) {
    if (!record.message.ends_with("leave another's work to it")) return;
    AddReplicas(env, "web", 2);
    env.Create<Pod>(
        "{metadata: {name: bound}, spec: {nodeName: node-0, containers: [{name: c, image: i}]}}");
    const bool ran = env.Await<Pod>({"default", "bound"}, IsRunning).ok();
    const std::lock_guard lock(mutex);
    yielded = ran;
    logged.notify_all();
  }

  std::mutex mutex;
  std::condition_variable_any logged;
  bool yielded = false;
  const testing::Env env{{.nodes = 1,
                          .manual_clock = true,
                          .logger = Logger([this](const LogRecord& record) { Note(record); })}};
};

TEST_CASE("a live kube-controller-manager's work is left to it, until its lease lapses") {
  Beside it;
  it.Hold("kube-controller-manager");
  REQUIRE(it.Yields());
  it.env.Create<Pod>("{metadata: {name: p}, spec: {containers: [{name: c, image: i}]}}");
  CHECK_OK(it.env.Await<Pod>({"default", "p"}, IsRunning));
  CHECK(!HasRunQueue(it.env, "replication"));

  it.env.Advance(absl::Seconds(15));
  AwaitReadyReplicas(it.env, "web");
}

TEST_CASE("a live kube-scheduler's work is left to it, until it gives up its lease") {
  Beside it;
  it.Hold("kube-scheduler");
  REQUIRE(it.Yields());
  REQUIRE_OK(it.env.Await<ReplicationController>(
      {"default", "web"}, [](const auto& owner) { return owner.status().replicas() == 2; }));
  const Api<Pod> pods(it.env.client());
  CHECK(Ok(pods.List(it.env.context(), {.fields = "spec.nodeName="})).items.size() == 2);

  const Value vacant = Value::Map{{"spec", Value::Map{{"holderIdentity", ""}}}};
  REQUIRE_OK(Api<coordination::v1::Lease>(it.env.client(), "kube-system")
                 .Patch(it.env.context(), "kube-scheduler", PatchType::kMerge, vacant));
  AwaitReadyReplicas(it.env, "web");
}

TEST_CASE("a lease that was abandoned long ago holds nothing up") {
  const Beside it;
  it.Hold("kube-controller-manager", absl::Hours(1));
  AddReplicas(it.env, "web", 2);
  AwaitReadyReplicas(it.env, "web");
}

}  // namespace
}  // namespace keelson::test
