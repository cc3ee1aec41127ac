// SPDX-License-Identifier: Apache-2.0
//
// The built-in controllers as a program that faults hit, beside nodes that none does.
#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "keelson/api/core/v1/node.pb.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/base/yaml.h"
#include "keelson/controller/informer.h"
#include "keelson/controllers/builtin.h"
#include "keelson/testing/simulation.h"
#include "support/check.h"

// For a scenario, which reports by its status.
#define SIM_EXPECT(...) \
  if (!(__VA_ARGS__))   \
  return absl::InternalError("line " + std::to_string(__LINE__) + ": " #__VA_ARGS__)

namespace keelson::test {

using core::v1::Pod;
using testing::Simulation;

// As InformerFeed, but of a few kinds, which makes a start ten times as cheap.
inline MetadataFeed FeedOf(const Client& client, const std::vector<Kind>& kinds) {
  return [client, kinds](const Context& ctx, MetadataObserver& observer) {
    std::vector<ObjectInformer> informers;
    std::vector<Subscription> subscriptions;
    std::vector<Thread> threads;
    for (const Kind& kind : kinds) {
      const ObjectInformer& informer = informers.emplace_back(ObjectApi(client, kind));
      subscriptions.push_back(informer.cache().Subscribe(
          [&observer, which = kind.gvk.group_kind()](const CacheChange<Object>& change) {
            const ObjectMeta& metadata = change.object().metadata();
            change.after ? observer.Changed(which, metadata) : observer.Removed(which, metadata);
          }));
      threads.emplace_back(ctx,
                           [informer](const Context& own) { informer.Run(own).IgnoreError(); });
    }
    for (const ObjectInformer& informer : informers) {
      if (!informer.cache().WaitForSync(ctx).ok()) return absl::OkStatus();
    }
    observer.Synced();
    ctx.Sleep(absl::InfiniteDuration()).IgnoreError();
    return absl::OkStatus();
  };
}

class Cluster {
 public:
  Cluster(Simulation& sim, bool strict) : sim_(sim), strict_(strict) {}

  Simulation& sim() const { return sim_; }
  // Whether the faults are left out under which Kubernetes too may make a pod too many: older
  // views, lost replies and paused leaders.
  bool strict() const { return strict_; }

  // With no kinds, the feed is an InformerFeed.
  void Start(const std::vector<std::string>& names, const std::vector<Kind>& kinds,
             const std::function<void(BuiltinControllerOptions&)>& customize = nullptr) const {
    testing::ProgramOptions program;
    if (sim_.Choose(4) == 0) program.manager.leader_election = {{.name = "controllers"}};
    const int workers = 1 + sim_.Choose(2);
    const auto set_up = [=](Manager& manager) {
      BuiltinControllerOptions options{.workers = workers, .enabled = names, .only_enabled = true};
      if (!kinds.empty()) options.feed = FeedOf(manager.client(), kinds);
      if (customize) customize(options);
      manager.Add("built-in", [options, client = manager.client()](const Context& ctx) {
        return RunBuiltinControllers(ctx, client, options);
      });
    };
    sim_.Start("controllers", set_up, program);
  }

  template <MessageType T>
  Api<T> In(const std::string& home = "default") const {
    return Api<T>(sim_.env().client(), KindOf<T>().namespaced ? home : "");
  }
  template <MessageType T>
  std::vector<T> All(const std::string& labels = {}) const {
    return In<T>().List(sim_.env().context(), {.labels = labels}).value().items;
  }
  template <MessageType T>
  T Get(const std::string& name) const {
    return In<T>().Get(sim_.env().context(), name).value();
  }
  template <MessageType T>
  absl::Status Patch(const std::string& name, const std::string& yaml) const {
    return In<T>()
        .Patch(sim_.env().context(), name, PatchType::kMerge, ParseYaml(yaml).value())
        .status();
  }
  // In the background or in the foreground.
  template <MessageType T>
  absl::Status Delete(const std::string& name) const {
    using enum DeleteOptions::Propagation;
    return In<T>().Delete(sim_.env().context(), name,
                          {.propagation = sim_.Choose(2) == 0 ? kBackground : kForeground});
  }
  // The next step comes in the middle of the work as often as after it.
  absl::Status MaybeSettle() const {
    return sim_.Choose(2) == 0 ? sim_.Settle() : absl::OkStatus();
  }

 private:
  Simulation& sim_;
  const bool strict_;
};

// KEELSON_SIM_RUNS=10000 makes these the full runs.
inline void CheckUnderFaults(int nodes, absl::Status (*scenario)(const Cluster&)) {
  const testing::EnvOptions env{
      .controllers = false, .nodes = nodes, .customize = [](ControlPlaneOptions& plane) {
        plane.builtin.runs_controllers = true;
      }};
  // Short of a Deployment's deadline for progress, whose timer every Settle would wait for.
  const testing::SettleOptions settle{.horizon = absl::Minutes(4)};
  for (const bool strict : {false, true}) {
    DYNAMIC_SECTION((strict ? "strictly" : "with every fault")) {
      const testing::Faults faults{
          .lost_replies = !strict, .older_views = !strict, .paused_leaders = !strict};
      const absl::Status outcome =
          testing::Simulate({.env = env, .runs = 20, .faults = faults, .settle = settle},
                            [&](Simulation& sim) { return scenario(Cluster(sim, strict)); });
      CHECK_OK(outcome);
    }
  }
}

}  // namespace keelson::test
