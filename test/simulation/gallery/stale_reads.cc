// SPDX-License-Identifier: Apache-2.0
#include "simulation/gallery/exhibit.h"

namespace gallery {
namespace {

// No ConfigMap may go, or be replaced, while its App is there.
void NeverLoseData(Simulation& sim) {
  sim.Always("no data is lost", [&sim, seen = std::map<std::string, std::string>()]() mutable {
    std::set<std::string> present;
    for (const ConfigMap& map : All<ConfigMap>(sim)) {
      present.insert(map.metadata().uid());
      seen[map.metadata().uid()] = map.metadata().owner_references(0).uid();
    }
    for (const App& app : All<App>(sim)) {
      if (app.metadata().has_deletion_timestamp()) continue;
      for (const auto& [uid, owner] : seen) {
        if (owner == app.metadata().uid() && !present.contains(uid)) return false;
      }
    }
    return true;
  });
}

absl::Status UnlessGone(const absl::Status& status) {
  return IsNotFound(status) ? absl::OkStatus() : status;
}

// Counts its children in a cache that may not have the last ones yet.
absl::Status CountsInCache(Simulation& sim, bool mended) {
  StartOperator(sim, [mended](const Context& ctx, const Tools& tools, const App& app) {
    if (mended) {
      KEELSON_RETURN_IF_ERROR(tools.Ensure(ctx, app, "replica-0"));
      return tools.Ensure(ctx, app, "replica-1");
    }
    KEELSON_ASSIGN_OR_RETURN(const auto present, tools.cached_maps.List("default"));
    if (present.size() >= 2) return absl::OkStatus();
    KEELSON_ASSIGN_OR_RETURN(ConfigMap map, ChildOf<ConfigMap>(app));
    map.mutable_metadata()->clear_name();
    map.mutable_metadata()->set_generate_name("replica-");
    KEELSON_RETURN_IF_ERROR(tools.maps.Create(ctx, map).status());
    return tools.Note(ctx, app, "growing");
  });
  sim.Always("at most two replicas", [&sim] { return All<ConfigMap>(sim).size() <= 2; });
  CreateApp(sim, 2);
  return SettlesWithMaps(sim, 2);
}

// Takes a child for an orphan because the cache of its owners has not heard of this one.
absl::Status SweepsByCache(Simulation& sim, bool mended) {
  sim.Start("sweeper", [mended](Manager& manager) {
    const auto sweep = [mended, tools = Tools(manager), apps = manager.GetCache<App>()](
                           const Context& ctx, const ConfigMap& map) -> Result {
      if (map.metadata().owner_references().empty()) return Next::OnChange();
      const std::string& owner = map.metadata().owner_references(0).name();
      absl::Status found = apps.Get({"default", owner}).status();
      if (mended && IsNotFound(found)) found = tools.apps.Get(ctx, owner).status();
      if (IsNotFound(found)) found = UnlessGone(tools.maps.Delete(ctx, map.metadata().name()));
      KEELSON_RETURN_IF_ERROR(found);
      return Next::OnChange();
    };
    manager.Add(Controller<ConfigMap>("orphans", {}, sweep));
  });
  KEELSON_RETURN_IF_ERROR(sim.Settle());
  const ConfigMap child = ChildOf<ConfigMap>(CreateApp(sim)).value();
  KEELSON_RETURN_IF_ERROR(
      Api<ConfigMap>(sim.env().client()).Create(sim.env().context(), child).status());
  return SettlesWithMaps(sim, 1);
}

// Sees the deletion of an earlier App of the same name again, and deletes the new one's data.
absl::Status CleansUpByName(Simulation& sim, bool mended) {
  sim.Start("operator", [mended](Manager& manager) {
    const auto data_of = [mended](const App& app) {
      return "data-" + (mended ? app.metadata().uid() : app.metadata().name());
    };
    const auto create = [data_of](const Context& ctx, const Tools& tools, const App& app) {
      return tools.Ensure(ctx, app, data_of(app));
    };
    const auto clean_up = [data_of, tools = Tools(manager)](const Context& ctx, const App& app) {
      return UnlessGone(tools.maps.Delete(ctx, data_of(app)));
    };
    manager.Add(AppController(manager, create).Finalizes("example.com/data", clean_up));
  });
  NeverLoseData(sim);
  CreateApp(sim);
  KEELSON_RETURN_IF_ERROR(sim.Settle());
  KEELSON_RETURN_IF_ERROR(DeleteApp(sim));
  KEELSON_RETURN_IF_ERROR(sim.Settle());
  CreateApp(sim);
  return SettlesWithMaps(sim, 1);
}

// Sees an earlier, smaller size again, and scales down.
absl::Status ShrinksToAnOldSize(Simulation& sim, bool mended) {
  StartOperator(sim, [mended](const Context& ctx, const Tools& tools, const App& app) {
    KEELSON_RETURN_IF_ERROR(tools.Ensure(ctx, app, "volume-0"));
    if (app.spec().size() > 1) return tools.Ensure(ctx, app, "volume-1");
    if (!tools.cached_maps.Get({"default", "volume-1"}).ok()) return absl::OkStatus();
    if (mended) {
      KEELSON_ASSIGN_OR_RETURN(const App current, tools.apps.Get(ctx, app.metadata().name()));
      if (current.metadata().generation() != app.metadata().generation()) return absl::OkStatus();
    }
    return UnlessGone(tools.maps.Delete(ctx, "volume-1"));
  });
  NeverLoseData(sim);
  CreateApp(sim, 1);
  KEELSON_RETURN_IF_ERROR(Resize(sim, 2));
  return SettlesWithMaps(sim, 2);
}

}  // namespace

std::vector<Exhibit> StaleReads() {
  return {
      {"it counts its children in the cache", &Faults::lagging_caches, CountsInCache},
      {"it sweeps what one cache has and another lacks", &Faults::lagging_caches, SweepsByCache},
      {"it cleans up by name", &Faults::older_views, CleansUpByName},
      {"it shrinks to a size from the past", &Faults::older_views, ShrinksToAnOldSize}};
}

}  // namespace gallery
