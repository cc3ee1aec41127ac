// SPDX-License-Identifier: Apache-2.0
#include <atomic>
#include <optional>

#include "node/images/images.h"
#include "node/rig.h"

namespace keelson::node::rig {
namespace {

// Every unused image goes at once.
constexpr ImageCollection kGreedy{
    .high_percent = 0, .low_percent = 0, .min_age = absl::ZeroDuration()};

// Runs `before_use` in the gap between an image's arrival and its first use.
struct GapRuntime final : SimulatedRuntime {
  explicit GapRuntime(const Rig& rig)
      : SimulatedRuntime({.clock = rig.clock(), .sandbox_image = "pause"}) {}

  absl::StatusOr<std::string> RunSandbox(const Context& ctx, const SandboxConfig& config) override {
    if (before_use) before_use("pause");
    return SimulatedRuntime::RunSandbox(ctx, config);
  }
  absl::StatusOr<std::string> CreateContainer(const Context& ctx, const std::string& sandbox_id,
                                              const SandboxConfig& sandbox,
                                              const ContainerConfig& config) override {
    if (before_use) before_use(config.image);
    return SimulatedRuntime::CreateContainer(ctx, sandbox_id, sandbox, config);
  }

  std::function<void(const std::string& image)> before_use;
};

TEST_CASE("an unused image is collected, and those of a pod and its sandbox are not") {
  const Rig rig(0);
  const auto runtime = std::make_shared<GapRuntime>(rig);
  const std::jthread agent = rig.StartAgent(runtime, {.images = kGreedy});
  rig.AddPod("p");
  rig.AwaitRun("p");
  REQUIRE_OK(runtime->PullImage(rig.context(), "unused"));
  rig.Advance(absl::Minutes(5));
  rig.Eventually([&] { return !runtime->FindImage(rig.context(), "unused").ok(); });
  CHECK(rig.AwaitEvent("node-0", "FreeDiskSpaceFailed").type() == "Warning");
  CHECK(Ok(runtime->ListImages(rig.context())).size() == 2);
}

TEST_CASE("collection cannot come between an image's pull and its first use") {
  const std::string image = GENERATE("pause", "app:1");
  const Rig rig(0);
  const auto runtime = std::make_shared<GapRuntime>(rig);
  std::atomic<bool> in_gap = false;
  std::stop_source leave_gap;
  runtime->before_use = [&, ctx = rig.context()](const std::string& used) {
    if (used != image || in_gap.exchange(true)) return;
    ctx.WithStop(leave_gap.get_token()).Sleep(absl::Hours(1)).IgnoreError();
  };
  // With one image worker, a pull that is asked for after a collection is made after it.
  const AgentOptions options{.nodes = {{.name = "node-0", .runtime = runtime, .images = kGreedy}},
                             .workers = 2,
                             .pull_workers = 1};
  const std::jthread agent([&](std::stop_token stop) {
    RunAgent(Context(std::move(stop)), rig.client(), options).IgnoreError();
  });
  rig.AddPod("p");
  rig.Eventually([&] { return in_gap.load(); });

  REQUIRE_OK(runtime->PullImage(rig.context(), "unused"));
  rig.Advance(absl::Minutes(5));
  rig.AddPod("marker", "containers: [{name: c, image: marker}]");
  rig.AwaitRun("marker");
  CHECK_OK(runtime->FindImage(rig.context(), "unused"));
  CHECK_OK(runtime->FindImage(rig.context(), image));

  leave_gap.request_stop();
  rig.AwaitRun("p");
  rig.Eventually([&] { return !runtime->FindImage(rig.context(), "unused").ok(); });
  CHECK_OK(runtime->FindImage(rig.context(), image));
}

// Runs `before_removal` in the gap between finding an image unused and deleting it.
struct RemovalRuntime final : SimulatedRuntime {
  absl::Status RemoveImage(const Context& ctx, const std::string& id) override {
    before_removal();
    return SimulatedRuntime::RemoveImage(ctx, id);
  }

  std::function<void()> before_removal;
};

TEST_CASE("a claim on an image and a collection exclude each other, and wake each other") {
  const Context ctx = test::TestContext();
  RemovalRuntime runtime;
  std::vector<std::string> woken;
  Images images(runtime, kGreedy,
                {.pod = [&](const std::string& uid) { woken.push_back(uid); },
                 .pull = [&](const std::string& name) { woken.push_back("pull " + name); },
                 .collector = [&] { woken.emplace_back("collector"); }});
  REQUIRE_OK(runtime.PullImage(ctx, "app"));
  std::optional<Images::Claim> claim(std::in_place, images, "pod", "app", "IfNotPresent");
  runtime.before_removal = [&] { CHECK_FALSE(Ok(claim->Advance(ctx)).has_value()); };
  CHECK(Ok(images.Collect(ctx, {}, absl::UnixEpoch())));
  CHECK(woken == std::vector<std::string>{"pod"});

  CHECK_FALSE(Ok(claim->Advance(ctx)).has_value());
  images.RunPull(ctx, "app");
  CHECK_FALSE(Ok(images.Collect(ctx, {}, absl::UnixEpoch())));
  CHECK(Ok(claim->Advance(ctx)).has_value());
  claim.reset();
  CHECK(woken == std::vector<std::string>{"pod", "pull app", "pod", "collector"});
}

}  // namespace
}  // namespace keelson::node::rig
