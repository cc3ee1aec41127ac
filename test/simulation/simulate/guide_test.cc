// SPDX-License-Identifier: Apache-2.0
//
// The examples of docs/simulation.md.
#include "simulation/simulate/rig.h"

namespace gallery {
namespace {

void NameAtRandom(const App& /*app*/, ConfigMap& backup) {
  backup.mutable_metadata()->set_generate_name("backup-");
}

void NameAfterApp(const App& app, ConfigMap& backup) {
  backup.mutable_metadata()->set_name("backup-" + app.metadata().uid());
}

Controller<App> BackupController(const Client& client, void (*name)(const App&, ConfigMap&)) {
  const auto reconcile = [=](const Context& ctx, const App& app) -> absl::StatusOr<Next> {
    if (app.status().note() == "backed up") return Next::OnChange();
    ConfigMap backup;
    name(app, backup);
    const absl::Status made = Api<ConfigMap>(client, "default").Create(ctx, backup).status();
    if (!IsAlreadyExists(made)) KEELSON_RETURN_IF_ERROR(made);
    KEELSON_RETURN_IF_ERROR(
        EditStatus(ctx, client, app, [](AppStatus& status) { status.set_note("backed up"); }));
    return Next::OnChange();
  };
  return {"backups", {}, reconcile};
}

absl::Status SimulateBackups(void (*name)(const App&, ConfigMap&), int runs) {
  return testing::Simulate(
      {.env = {.resources = {Resource<App>()}}, .runs = runs}, [=](testing::Simulation& sim) {
        sim.Start("operator",
                  [=](Manager& manager) { manager.Add(BackupController(manager.client(), name)); });
        sim.Always("one backup", [&sim] { return All<ConfigMap>(sim).size() <= 1; });
        sim.env().Create<App>("metadata: {name: shop}");
        return sim.Settle();
      });
}

TEST_CASE("the guide's controller makes two backups", "[guide]") {
  CHECK_THAT(TextOf(SimulateBackups(NameAtRandom, 300)),
             Contains("the check \"one backup\" failed"));
}

TEST_CASE("the guide's mended controller makes one") {
  CHECK_OK(SimulateBackups(NameAfterApp, 10));
}

}  // namespace
}  // namespace gallery
