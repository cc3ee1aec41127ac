// SPDX-License-Identifier: Apache-2.0
#include "simulation/gallery/exhibit.h"

namespace gallery {
namespace {

// Counts on hearing of the deletion.
absl::Status CleansUpOnGone(Simulation& sim, bool mended) {
  const Cloud cloud(sim);
  sim.Start("operator", [cloud, mended](Manager& manager) {
    Controller<App> controller = AppController(
        manager, [cloud](const Context&, const Tools&, const App&) { return cloud.Create("a"); });
    const auto clean_up = [cloud](const Context&, const auto&) { return cloud.Delete("a"); };
    manager.Add(mended ? controller.Finalizes("example.com/disk", clean_up)
                       : controller.OnGone(clean_up));
  });
  CreateApp(sim);
  KEELSON_RETURN_IF_ERROR(sim.Settle());
  KEELSON_RETURN_IF_ERROR(DeleteApp(sim));
  KEELSON_RETURN_IF_ERROR(sim.Settle());
  return Expect(0, cloud.disks().size(), "disks");
}

// Forgets an App when it is gone, and so takes one that was replaced at once for the old one.
absl::Status RemembersByName(Simulation& sim, bool mended) {
  sim.Start("operator", [mended](Manager& manager) {
    const auto greeted = std::make_shared<std::map<std::string, std::string>>();
    const auto greet = [=](const Context& ctx, const Tools& tools, const App& app) {
      const std::string identity = mended ? app.metadata().uid() : "known";
      if ((*greeted)[app.metadata().name()] == identity) return absl::OkStatus();
      KEELSON_RETURN_IF_ERROR(tools.Note(ctx, app, "greeted"));
      (*greeted)[app.metadata().name()] = identity;
      return absl::OkStatus();
    };
    manager.Add(AppController(manager, greet).OnGone([=](const Context&, const ObjectKey& key) {
      greeted->erase(key.name);
      return absl::OkStatus();
    }));
  });
  CreateApp(sim);
  KEELSON_RETURN_IF_ERROR(sim.Settle());
  KEELSON_RETURN_IF_ERROR(DeleteApp(sim));
  KEELSON_RETURN_IF_ERROR(sim.env().RunFor(absl::Seconds(1)));
  CreateApp(sim);
  KEELSON_RETURN_IF_ERROR(sim.Settle());
  return Expect(1, All<App>(sim).front().status().note() == "greeted" ? 1 : 0, "greeted apps");
}

// Expects the size to go down one at a time.
absl::Status RemovesOnlyTheNext(Simulation& sim, bool mended) {
  StartOperator(sim, [mended](const Context& ctx, const Tools& tools, const App& app) {
    const int size = app.spec().size();
    for (int i = 0; i < (mended ? 3 : size + 1); ++i) {
      const std::string name = "member-" + std::to_string(i);
      const absl::Status done =
          i < size ? tools.Ensure(ctx, app, name) : tools.maps.Delete(ctx, name);
      if (!IsNotFound(done)) KEELSON_RETURN_IF_ERROR(done);
    }
    return absl::OkStatus();
  });
  CreateApp(sim, 3);
  KEELSON_RETURN_IF_ERROR(sim.Settle());
  KEELSON_RETURN_IF_ERROR(Resize(sim, 2));
  KEELSON_RETURN_IF_ERROR(sim.env().RunFor(absl::Seconds(1)));
  KEELSON_RETURN_IF_ERROR(Resize(sim, 1));
  return SettlesWithMaps(sim, 1);
}

// Waits to see that a child is absent, which someone else makes again at once.
absl::Status AwaitsAnAbsence(Simulation& sim, bool mended) {
  const Api<ConfigMap> maps(sim.env().client(), "default");
  const ConfigMap old = sim.env().Create<ConfigMap>("metadata: {name: server}");
  sim.Start("operator", [mended, uid = old.metadata().uid()](Manager& manager) {
    const auto await = [=](const Context& ctx, const Tools& tools, const App& app) {
      const auto server = tools.cached_maps.Get({"default", "server"});
      const bool restarted = !server.ok() || (mended && (*server)->metadata().uid() != uid);
      return restarted ? tools.Note(ctx, app, "restarted") : absl::OkStatus();
    };
    manager.Add(
        AppController(manager, await).References<ConfigMap>([](const App&) { return "server"; }));
  });
  CreateApp(sim);
  KEELSON_RETURN_IF_ERROR(sim.Settle());
  KEELSON_RETURN_IF_ERROR(maps.Delete(sim.env().context(), "server"));
  sim.env().Create<ConfigMap>("metadata: {name: server}");
  KEELSON_RETURN_IF_ERROR(sim.Settle());
  return Expect(1, All<App>(sim).front().status().note() == "restarted" ? 1 : 0, "restarts");
}

}  // namespace

std::vector<Exhibit> UnobservedStates() {
  return {{"it cleans up when it hears of a deletion", &Faults::crashes, CleansUpOnGone},
          {"it remembers by name", &Faults::expired_watches, RemembersByName},
          {"it expects one step at a time", &Faults::expired_watches, RemovesOnlyTheNext},
          {"it waits to see an absence", nullptr, AwaitsAnAbsence}};
}

}  // namespace gallery
