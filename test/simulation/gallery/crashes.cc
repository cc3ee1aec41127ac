// SPDX-License-Identifier: Apache-2.0
#include "simulation/gallery/exhibit.h"

namespace gallery {
namespace {

constexpr char kDiskFinalizer[] = "example.com/disk";

// Takes its first write as a sign that it has made the second.
absl::Status FirstWriteAsMarker(Simulation& sim, bool mended) {
  StartOperator(sim, [mended](const Context& ctx, const Tools& tools, const App& app) {
    if (!mended && tools.maps.Get(ctx, "config").ok()) return absl::OkStatus();
    KEELSON_RETURN_IF_ERROR(tools.Ensure(ctx, app, "config"));
    return tools.Ensure(ctx, app, "scripts");
  });
  CreateApp(sim);
  return SettlesWithMaps(sim, 2);
}

absl::Status StatusBeforeWork(Simulation& sim, bool mended) {
  StartOperator(sim, [mended](const Context& ctx, const Tools& tools, const App& app) {
    if (app.status().note() == "installed") return absl::OkStatus();
    if (!mended) KEELSON_RETURN_IF_ERROR(tools.Note(ctx, app, "installed"));
    KEELSON_RETURN_IF_ERROR(tools.Ensure(ctx, app, "config"));
    return tools.Note(ctx, app, "installed");
  });
  CreateApp(sim);
  return SettlesWithMaps(sim, 1);
}

absl::Status FinalizerBeforeCleanUp(Simulation& sim, bool mended) {
  const Cloud cloud(sim);
  sim.Start("operator", [cloud, mended](Manager& manager) {
    const auto create = [cloud](const Context&, const Tools&, const App& app) {
      return cloud.Create(app.metadata().uid());
    };
    const auto clean_up = [cloud, mended, apps = ObjectApi(manager.client(), KindOf<App>())](
                              const Context& ctx, const App& app) {
      if (!mended) KEELSON_RETURN_IF_ERROR(RemoveFinalizer(ctx, apps, app, kDiskFinalizer));
      return cloud.Delete(app.metadata().uid());
    };
    manager.Add(AppController(manager, create).Finalizes(kDiskFinalizer, clean_up));
  });
  CreateApp(sim);
  if (sim.Choose(2) == 0) KEELSON_RETURN_IF_ERROR(sim.Settle());
  KEELSON_RETURN_IF_ERROR(DeleteApp(sim));
  KEELSON_RETURN_IF_ERROR(sim.Settle());
  return Expect(0, cloud.disks().size(), "disks");
}

// Only its memory says which apps have a disk.
absl::Status MemoryAsRecord(Simulation& sim, bool mended) {
  const Cloud cloud(sim);
  sim.Start("operator", [cloud, mended](Manager& manager) {
    const auto served = std::make_shared<std::set<std::string>>();
    manager.Add(AppController(manager, [=](const Context&, const Tools&, const App& app) {
      if (served->contains(app.metadata().uid())) return absl::OkStatus();
      KEELSON_RETURN_IF_ERROR(cloud.Create(mended ? app.metadata().uid() : ""));
      served->insert(app.metadata().uid());
      return absl::OkStatus();
    }));
  });
  sim.Always("at most one disk", [cloud] { return cloud.disks().size() <= 1; });
  CreateApp(sim);
  KEELSON_RETURN_IF_ERROR(sim.Settle());
  return Expect(1, cloud.disks().size(), "disks");
}

}  // namespace

std::vector<Exhibit> Crashes() {
  return {{"its first write stands for both", &Faults::crashes, FirstWriteAsMarker},
          {"it reports work before doing it", &Faults::crashes, StatusBeforeWork},
          {"it lets go before it cleans up", &Faults::crashes, FinalizerBeforeCleanUp},
          {"only its memory knows what it has made", &Faults::crashes, MemoryAsRecord}};
}

}  // namespace gallery
