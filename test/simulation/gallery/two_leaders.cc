// SPDX-License-Identifier: Apache-2.0
#include "simulation/gallery/exhibit.h"

namespace gallery {
namespace {

void StartElected(Simulation& sim, const Reconciler& reconcile) {
  sim.Start("operator",
            [reconcile](Manager& manager) { manager.Add(AppController(manager, reconcile)); },
            {.manager = {.leader_election = {{.name = "operator"}}}});
}

int NumberIn(const ConfigMap& map) { return std::stoi(map.data().at("number")); }

absl::Status WriteNumber(const Context& ctx, const Tools& tools, ConfigMap map, int number,
                         bool fenced) {
  (*map.mutable_data())["number"] = std::to_string(number);
  if (!fenced) map.mutable_metadata()->clear_resource_version();
  return tools.maps.Update(ctx, map).status();
}

// Trusts the Lease to keep others from writing between its read and its write.
absl::Status WritesWithoutAFence(Simulation& sim, bool mended) {
  sim.env().Create<ConfigMap>("{metadata: {name: config}, data: {number: '0'}}");
  StartElected(sim, [mended](const Context& ctx, const Tools& tools, const App& seen) {
    KEELSON_ASSIGN_OR_RETURN(const ConfigMap config, tools.maps.Get(ctx, "config"));
    KEELSON_ASSIGN_OR_RETURN(const App app, tools.apps.Get(ctx, seen.metadata().name()));
    return WriteNumber(ctx, tools, config, app.spec().size(), mended);
  });
  sim.Always("the configuration never goes back", [&sim, last = 0]() mutable {
    const int number = NumberIn(All<ConfigMap>(sim).front());
    return std::exchange(last, number) <= number;
  });
  CreateApp(sim, 1);
  KEELSON_RETURN_IF_ERROR(sim.env().RunFor(absl::Seconds(1)));
  KEELSON_RETURN_IF_ERROR(Resize(sim, 2));
  KEELSON_RETURN_IF_ERROR(sim.Settle());
  return Expect(2, NumberIn(All<ConfigMap>(sim).front()), "members in the configuration");
}

// Chooses a primary if there is none, and marks it on the member itself.
absl::Status ElectsWithoutAFence(Simulation& sim, bool mended) {
  StartElected(sim, [mended](const Context& ctx, const Tools& tools, const App&) {
    KEELSON_ASSIGN_OR_RETURN(const auto members, tools.apps.List(ctx));
    for (const App& member : members.items) {
      if (member.status().note() == "primary") return absl::OkStatus();
    }
    App chosen = members.items.back();
    if (mended) {
      KEELSON_RETURN_IF_ERROR(tools.Ensure(ctx, chosen, "primary"));
      KEELSON_ASSIGN_OR_RETURN(const ConfigMap claim, tools.maps.Get(ctx, "primary"));
      KEELSON_ASSIGN_OR_RETURN(chosen,
                               tools.apps.Get(ctx, claim.metadata().owner_references(0).name()));
    }
    return tools.Note(ctx, chosen, "primary");
  });
  const auto primaries = [&sim] {
    return std::ranges::count_if(All<App>(sim),
                                 [](const App& app) { return app.status().note() == "primary"; });
  };
  sim.Always("one primary", [primaries] { return primaries() <= 1; });
  CreateApp(sim, 1, "a");
  CreateApp(sim, 1, "b");
  KEELSON_RETURN_IF_ERROR(sim.Settle());
  return Expect(1, primaries(), "primaries");
}

}  // namespace

std::vector<Exhibit> TwoLeaders() {
  return {{"it writes without a fence", &Faults::paused_leaders, WritesWithoutAFence},
          {"it elects a primary without a fence", &Faults::paused_leaders, ElectsWithoutAFence}};
}

}  // namespace gallery
