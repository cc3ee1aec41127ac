// SPDX-License-Identifier: Apache-2.0
//
// What the tests of the agent share.
#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <thread>
#include <utility>

#include "keelson/api/core/v1/event.pb.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/controller/conditions.h"
#include "keelson/testing/env.h"
#include "support/check.h"

namespace keelson::node::rig {

using core::v1::Pod;
using test::Ok;

inline const core::v1::ContainerStatus& First(const Pod& pod) {
  return pod.status().container_statuses().empty() ? core::v1::ContainerStatus::default_instance()
                                                   : pod.status().container_statuses(0);
}

inline bool IsReady(const Pod& pod) { return IsConditionTrue(pod.status().conditions(), "Ready"); }

// Is treated as a real one.
struct SeemsReal : SimulatedRuntime {
  explicit SeemsReal(const testing::Env& env) : SimulatedRuntime({.clock = env.clock()}) {}

  absl::StatusOr<RuntimeInfo> Info(const Context& /*ctx*/) override {
    return RuntimeInfo{.name = "pretend", .version = "1", .probes = true};
  }
};

// An Env whose time stands still, with pods in "default" that are bound to node-0.
struct Rig : testing::Env {
  explicit Rig(int nodes = 1) : Env({.controllers = false, .nodes = nodes, .manual_clock = true}) {}

  Api<Pod> pods() const { return Api<Pod>(client(), "default"); }

  // `spec` is the inside of a YAML map.
  void AddPod(const std::string& name,
              const std::string& spec = "containers: [{name: c, image: 'app:1'}]") const {
    Create<Pod>("{metadata: {name: " + name + "}, spec: {nodeName: node-0, " + spec + "}}");
  }

  Pod AwaitPod(const std::string& name, const std::function<bool(const Pod&)>& ready) const {
    return Ok(Await<Pod>({"default", name}, ready));
  }
  Pod AwaitPhase(const std::string& name, const std::string& phase) const {
    return AwaitPod(name, [&](const Pod& pod) { return pod.status().phase() == phase; });
  }
  // As it is once nothing more happens.
  Pod Settled(const std::string& name) const {
    REQUIRE_OK(Settle());
    return Ok(pods().Get(context(), name));
  }
  Pod After(int seconds, const std::string& name) const {
    REQUIRE_OK(RunFor(absl::Seconds(seconds)));
    return Settled(name);
  }
  void Annotate(const std::string& name, const std::string& key, const std::string& value) const {
    Pod pod = Settled(name);
    (*pod.mutable_metadata()->mutable_annotations())[key] = value;
    REQUIRE_OK(pods().Update(context(), pod));
    REQUIRE_OK(Settle());
  }

  // These two are about its first container.
  Pod AwaitRun(const std::string& name, int restarts = 0) const {
    return AwaitPod(name, [&](const Pod& pod) {
      return First(pod).state().has_running() && First(pod).restart_count() == restarts;
    });
  }
  Pod AwaitWaiting(const std::string& name, const std::string& reason,
                   const std::string& part_of_message = "") const {
    return AwaitPod(name, [&](const Pod& pod) {
      const auto& waiting = First(pod).state().waiting();
      return waiting.reason() == reason &&
             waiting.message().find(part_of_message) != std::string::npos;
    });
  }
  // Returns once the agent has acted on the deletion.
  Pod BeginDeletion(const std::string& name, std::int64_t grace_seconds) const {
    REQUIRE_OK(pods().Delete(context(), name, {.grace_period = absl::Seconds(grace_seconds)}));
    return AwaitPod(name, [](const Pod& pod) {
      return pod.status().observed_generation() == pod.metadata().generation();
    });
  }

  core::v1::Event AwaitEvent(const std::string& object, const std::string& reason) const {
    auto watch = Ok(
        Api<core::v1::Event>(client(), "default")
            .Watch(context(), {.fields = "involvedObject.name=" + object + ",reason=" + reason}));
    return Ok(watch.Next(context())).value().object;
  }

  // For what no object shows.
  void Eventually(const std::function<bool()>& holds) const {
    const Context ctx = context();
    while (!holds()) REQUIRE_OK(ctx.Sleep(absl::Milliseconds(2)));
  }

  // An agent for node-0 that uses client(), and stops with the result.
  [[nodiscard]] std::jthread StartAgent(std::shared_ptr<ContainerRuntime> runtime,
                                        NodeOptions options = {}) const {
    options.name = "node-0";
    options.runtime = std::move(runtime);
    const AgentOptions agent{.nodes = {std::move(options)}, .workers = 1, .pull_workers = 2};
    REQUIRE_OK(ValidateAgentOptions(agent));
    return std::jthread([agent, own = client()](std::stop_token stop) {
      RunAgent(Context(std::move(stop)), own, agent).IgnoreError();
    });
  }
};

}  // namespace keelson::node::rig
