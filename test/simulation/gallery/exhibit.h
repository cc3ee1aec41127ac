// SPDX-License-Identifier: Apache-2.0
//
// Small controllers with one fault each, which `mended` repairs.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "app.pb.h"
#include "keelson/api/core/v1/config.pb.h"
#include "keelson/controller/finalizer.h"
#include "keelson/controller/metadata.h"
#include "keelson/controller/owner.h"
#include "keelson/controller/status.h"
#include "keelson/testing/simulation.h"

namespace gallery {

using namespace keelson;
using core::v1::ConfigMap;
using keelson::testing::Faults;
using keelson::testing::Simulation;
using Result = absl::StatusOr<Next>;

struct Exhibit {
  std::string name;
  // A sort of fault that is enough to show it. Null if the order of events is.
  bool Faults::* needs = nullptr;
  std::function<absl::Status(Simulation&, bool mended)> scenario;
};

std::vector<Exhibit> Crashes();
std::vector<Exhibit> StaleReads();
std::vector<Exhibit> UnobservedStates();
std::vector<Exhibit> FailedWrites();
std::vector<Exhibit> TwoLeaders();

// What a reconciler has at hand. Each life has its own.
struct Tools {
  explicit Tools(Manager& manager)
      : client(manager.client()),
        apps(client, "default"),
        maps(client, "default"),
        cached_maps(manager.GetCache<ConfigMap>()) {}

  absl::Status Ensure(const Context& ctx, const App& owner, const std::string& name) const {
    KEELSON_ASSIGN_OR_RETURN(
        const ConfigMap map,
        ChildOf<ConfigMap>(owner, "metadata: {name: $name}", {{"name", name}}));
    const absl::Status created = maps.Create(ctx, map).status();
    return IsAlreadyExists(created) ? absl::OkStatus() : created;
  }

  absl::Status Note(const Context& ctx, const App& app, const std::string& note) const {
    return EditStatus(ctx, client, app, [&](AppStatus& status) { status.set_note(note); });
  }

  Client client;
  Api<App> apps;
  Api<ConfigMap> maps;
  Cache<ConfigMap> cached_maps;
};

using Reconciler = std::function<absl::Status(const Context&, const Tools&, const App&)>;

inline Controller<App> AppController(Manager& manager, Reconciler reconcile, int workers = 1) {
  return {"apps",
          {.workers = workers},
          [tools = Tools(manager), kept = std::move(reconcile)](const Context& ctx,
                                                                const App& app) -> Result {
            KEELSON_RETURN_IF_ERROR(kept(ctx, tools, app));
            return Next::OnChange();
          }};
}

inline void StartOperator(Simulation& sim, const Reconciler& reconcile) {
  sim.Start("operator", [reconcile](Manager& manager) {
    manager.Add(AppController(manager, reconcile).Owns<ConfigMap>());
  });
}

// Disks, somewhere outside the cluster.
class Cloud {
 public:
  explicit Cloud(Simulation& sim) : sim_(&sim) {}

  // A second call with one id makes no second disk.
  absl::Status Create(const std::string& id) const {
    return sim_->Call("create a disk", [&] {
      disks_->insert(id.empty() ? "disk-" + std::to_string(disks_->size()) : id);
      return absl::OkStatus();
    });
  }
  absl::Status Delete(const std::string& id) const {
    return sim_->Call("delete a disk", [&] {
      disks_->erase(id);
      return absl::OkStatus();
    });
  }
  const std::set<std::string>& disks() const { return *disks_; }

 private:
  Simulation* sim_;
  std::shared_ptr<std::set<std::string>> disks_ = std::make_shared<std::set<std::string>>();
};

// The rest is for scenarios.

inline App CreateApp(Simulation& sim, int size = 1, const std::string& name = "a") {
  return sim.env().Create<App>("{metadata: {name: $name}, spec: {size: $size}}",
                               {{"name", name}, {"size", size}});
}

inline absl::Status Resize(Simulation& sim, int size) {
  const Value patch = Value::Map{{"spec", Value::Map{{"size", size}}}};
  return Api<App>(sim.env().client(), "default")
      .Patch(sim.env().context(), "a", PatchType::kMerge, patch)
      .status();
}

inline absl::Status DeleteApp(Simulation& sim) {
  return Api<App>(sim.env().client(), "default").Delete(sim.env().context(), "a");
}

template <MessageType T>
std::vector<T> All(Simulation& sim) {
  return Api<T>(sim.env().client(), "default").List(sim.env().context()).value().items;
}

inline absl::Status Expect(std::size_t wanted, std::size_t found, const std::string& things) {
  if (wanted == found) return absl::OkStatus();
  return absl::InternalError("there are " + std::to_string(found) + " " + things + ", and not " +
                             std::to_string(wanted));
}

inline absl::Status SettlesWithMaps(Simulation& sim, std::size_t count) {
  KEELSON_RETURN_IF_ERROR(sim.Settle());
  return Expect(count, All<ConfigMap>(sim).size(), "ConfigMaps");
}

}  // namespace gallery
