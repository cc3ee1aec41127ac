// SPDX-License-Identifier: Apache-2.0
#include <future>

#include "admission/quota/support.h"
#include "keelson/testing/env.h"

namespace keelson::test {
namespace {

using core::v1::Pod;
using core::v1::ResourceQuota;

absl::Status AwaitUsed(const testing::Env& env, const std::string& name, std::int64_t amount) {
  const auto reached = [&](const ResourceQuota& quota) {
    const auto used = quota.status().used().find(name);
    return used != quota.status().used().end() && *Quantity::From(used->second) == Quantity(amount);
  };
  return env.Await<ResourceQuota>({"default", "q"}, reached).status();
}

void ApplyQuota(const testing::Env& env, const std::string& hard) {
  env.Apply("{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: " + hard +
            "}}");
}

TEST_CASE("a quota counts what is there, and releases what finishes or goes") {
  const testing::Env env;
  const Api<Pod> pods(env.client(), "default");
  Pod first = env.Create<Pod>(PodText("a"));
  env.Create<Pod>(PodText("b"));
  ApplyQuota(env, "{pods: 2, count/pods: 9}");
  REQUIRE_OK(AwaitUsed(env, "pods", 2));
  CHECK_THROWS_WITH(env.Create<Pod>(PodText("c")), test::Contains("exceeded quota"));

  first.mutable_status()->set_phase("Succeeded");
  REQUIRE_OK(pods.UpdateStatus(env.context(), first));
  REQUIRE_OK(AwaitUsed(env, "pods", 1));
  CHECK_OK(AwaitUsed(env, "count/pods", 2));

  REQUIRE_OK(pods.Delete(env.context(), "b"));
  CHECK_OK(AwaitUsed(env, "pods", 0));
}

TEST_CASE("a pod that outstays its deletion is released") {
  const testing::Env env({.manual_clock = true});
  env.Create<Pod>(PodText("a", "{}", "nodeName: lost"));
  REQUIRE_OK(Api<Pod>(env.client(), "default").Delete(env.context(), "a"));
  ApplyQuota(env, "{pods: 1}");
  REQUIRE_OK(AwaitUsed(env, "pods", 1));

  env.Advance(absl::Seconds(61));

  CHECK_OK(AwaitUsed(env, "pods", 0));
}

TEST_CASE("a custom kind is counted once it is served") {
  const testing::Env env;
  ApplyQuota(env, "{count/widgets.example.com: 1, secrets: 1}");
  REQUIRE_OK(AwaitUsed(env, "secrets", 0));
  env.Apply(R"({apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
      metadata: {name: widgets.example.com},
      spec: {group: example.com, scope: Namespaced, names: {kind: Widget, plural: widgets},
             versions: [{name: v1, served: true, storage: true,
                         schema: {openAPIV3Schema: {type: object}}}]}})");
  REQUIRE_OK(AwaitUsed(env, "count/widgets.example.com", 0));

  env.Apply("{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}}");
  CHECK_THROWS_WITH(env.Apply("{apiVersion: example.com/v1, kind: Widget, metadata: {name: b}}"),
                    test::Contains("exceeded quota"));
}

testing::EnvOptions Over(const std::shared_ptr<Storage>& storage) {
  return {.manual_clock = true,
          .customize = [storage](ControlPlaneOptions& plane) { plane.server.storage = storage; }};
}

TEST_CASE("a recount keeps the charge of a write that is under way") {
  std::promise<void> reached;
  std::promise<void> resume;
  const testing::Env env(Over(std::make_shared<HookedStorage>([&](std::string_view key) {
    if (key.ends_with("/slow")) {
      reached.set_value();
      resume.get_future().wait_for(std::chrono::seconds(30));
    }
    return absl::OkStatus();
  })));
  ApplyQuota(env, "{pods: 1}");
  REQUIRE_OK(AwaitUsed(env, "pods", 0));
  auto slow = std::async(std::launch::async, [&] { return env.Create<Pod>(PodText("slow")); });
  reached.get_future().wait();

  // A whole replacement, which names no hold.
  ResourceQuota wider;
  wider.mutable_metadata()->set_name("q");
  for (const char* name : {"pods", "secrets"}) {
    (*wider.mutable_spec()->mutable_hard())[name] = Quantity(1).ToMessage();
  }
  CHECK_OK(Api<ResourceQuota>(env.client(), "default").Update(env.context(), wider));
  CHECK_OK(AwaitUsed(env, "secrets", 0));
  CHECK_THROWS_WITH(env.Create<Pod>(PodText("b")), test::Contains("exceeded quota"));

  resume.set_value();
  CHECK(slow.get().metadata().name() == "slow");
}

TEST_CASE("a write whose outcome is unknown stays charged only until it can no longer show up") {
  const testing::Env env(Over(std::make_shared<HookedStorage>([](std::string_view key) {
    return key.ends_with("/lost") ? absl::UnknownError("no answer") : absl::OkStatus();
  })));
  ApplyQuota(env, "{pods: 1}");
  REQUIRE_OK(AwaitUsed(env, "pods", 0));
  REQUIRE_THROWS(env.Create<Pod>(PodText("lost")));
  REQUIRE_OK(AwaitUsed(env, "pods", 1));

  env.Advance(absl::Seconds(6));

  CHECK_OK(AwaitUsed(env, "pods", 0));
  CHECK_OK(env.Await<ResourceQuota>({"default", "q"}, [](const ResourceQuota& quota) {
    return quota.metadata().annotations().empty();
  }));
}

}  // namespace
}  // namespace keelson::test
