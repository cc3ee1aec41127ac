// SPDX-License-Identifier: Apache-2.0
#include "simulation/gallery/exhibit.h"

namespace gallery {
namespace {

// Takes an error to mean that nothing was made.
absl::Status RetriesUnderANewName(Simulation& sim, bool mended) {
  StartOperator(sim, [mended](const Context& ctx, const Tools& tools, const App& seen) {
    KEELSON_ASSIGN_OR_RETURN(const App app, tools.apps.Get(ctx, seen.metadata().name()));
    if (!app.status().note().empty()) return absl::OkStatus();
    KEELSON_ASSIGN_OR_RETURN(ConfigMap backup, ChildOf<ConfigMap>(app));
    if (!mended) {
      backup.mutable_metadata()->clear_name();
      backup.mutable_metadata()->set_generate_name("backup-");
    }
    const absl::Status created = tools.maps.Create(ctx, backup).status();
    if (!IsAlreadyExists(created)) KEELSON_RETURN_IF_ERROR(created);
    return tools.Note(ctx, app, "backed up");
  });
  CreateApp(sim);
  return SettlesWithMaps(sim, 1);
}

// Takes its own object for someone else's.
absl::Status GivesUpOnItsOwnName(Simulation& sim, bool mended) {
  StartOperator(sim, [mended](const Context& ctx, const Tools& tools, const App& seen) {
    KEELSON_ASSIGN_OR_RETURN(const App app, tools.apps.Get(ctx, seen.metadata().name()));
    if (!app.status().note().empty()) return absl::OkStatus();
    KEELSON_ASSIGN_OR_RETURN(const ConfigMap child, ChildOf<ConfigMap>(app));
    absl::Status created = tools.maps.Create(ctx, child).status();
    if (mended && IsAlreadyExists(created)) {
      KEELSON_ASSIGN_OR_RETURN(const ConfigMap there, tools.maps.Get(ctx, child.metadata().name()));
      if (IsOwnedBy(there.metadata(), app.metadata())) created = absl::OkStatus();
    }
    if (IsAlreadyExists(created)) return tools.Note(ctx, app, "the name is taken");
    KEELSON_RETURN_IF_ERROR(created);
    return tools.Note(ctx, app, "ready");
  });
  CreateApp(sim);
  KEELSON_RETURN_IF_ERROR(sim.Settle());
  return Expect(1, All<App>(sim).front().status().note() == "ready" ? 1 : 0, "ready apps");
}

// Repeats a write that must happen once.
absl::Status ChargesTwice(Simulation& sim, bool mended) {
  sim.env().Create<ConfigMap>("metadata: {name: bill}");
  StartOperator(sim, [mended](const Context& ctx, const Tools& tools, const App& seen) {
    KEELSON_ASSIGN_OR_RETURN(const App app, tools.apps.Get(ctx, seen.metadata().name()));
    if (app.status().note() == "charged") return absl::OkStatus();
    const auto charge = [&](ConfigMap& bill) {
      (*bill.mutable_data())[mended ? app.metadata().uid() : std::to_string(bill.data_size())] =
          "1";
      return absl::OkStatus();
    };
    KEELSON_RETURN_IF_ERROR(tools.maps.Modify(ctx, "bill", charge).status());
    return tools.Note(ctx, app, "charged");
  });
  CreateApp(sim);
  KEELSON_RETURN_IF_ERROR(sim.Settle());
  return Expect(1, All<ConfigMap>(sim).front().data_size(), "charges");
}

// Counts on a conflict to bring another reconcile, which its predicate holds back.
absl::Status SwallowsAConflict(Simulation& sim, bool mended) {
  sim.Start("operator", [mended](Manager& manager) {
    const auto report = [mended](const Context& ctx, const Tools& tools, App app) {
      app.mutable_status()->set_size(app.spec().size());
      const absl::Status written = tools.apps.UpdateStatus(ctx, app).status();
      return !mended && IsConflict(written) ? absl::OkStatus() : written;
    };
    manager.Add(AppController(manager, report).When(GenerationChanged));
  });
  CreateApp(sim, 2);
  KEELSON_RETURN_IF_ERROR(sim.Settle());
  return Expect(2, All<App>(sim).front().status().size(), "members in the status");
}

// Takes any error for an absence.
absl::Status ResetsOnAnyError(Simulation& sim, bool mended) {
  sim.env().Create<ConfigMap>("{metadata: {name: a}, data: {key: theirs}}");
  StartOperator(sim, [mended](const Context& ctx, const Tools& tools, const App&) {
    absl::Status found = tools.maps.Get(ctx, "a").status();
    if (found.ok() || (mended && !IsNotFound(found))) return found;
    const Value fresh = Value::Map{{"data", Value::Map{{"key", "new"}}}};
    return tools.maps.Patch(ctx, "a", PatchType::kMerge, fresh).status();
  });
  sim.Always("the key stays",
             [&sim] { return All<ConfigMap>(sim).front().data().at("key") == "theirs"; });
  CreateApp(sim);
  return sim.Settle();
}

}  // namespace

std::vector<Exhibit> FailedWrites() {
  return {{"it retries under a new name", &Faults::lost_replies, RetriesUnderANewName},
          {"it gives up on its own name", &Faults::lost_replies, GivesUpOnItsOwnName},
          {"it charges twice", &Faults::lost_replies, ChargesTwice},
          {"it swallows a conflict", &Faults::conflicts, SwallowsAConflict},
          {"it takes any error for an absence", &Faults::errors, ResetsOnAnyError}};
}

}  // namespace gallery
