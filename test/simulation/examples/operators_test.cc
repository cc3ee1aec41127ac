// SPDX-License-Identifier: Apache-2.0
//
// KEELSON_SIM_RUNS=10000 makes these the full runs.
#include <algorithm>
#include <cinttypes>

#include "database_operator.h"
#include "keelson/api/apps/v1/types.pb.h"
#include "keelson/api/batch/v1/types.pb.h"
#include "keelson/api/core/v1/config.pb.h"
#include "keelson/controller/conditions.h"
#include "keelson/testing/simulation.h"
#include "support/check.h"
#include "widget_scenario.h"

namespace keelson::test {
namespace {

using batch::v1::CronJob, batch::v1::Job;
using example::Database;
using testing::Simulation;

TEST_CASE("the widget controller passes under every fault", "[widget]") {
  CHECK_OK(testing::Simulate({.env = {.resources = {Resource<example::Widget>()}}, .runs = 100},
                             example::WidgetScenario));
}

// What names the backups that a Job works on.
std::vector<std::string> BackupsOf(const batch::v1::JobSpec& job) {
  const auto& words = job.template_().spec().containers(0).args();
  return {words.begin() + 1, words.end()};
}

absl::Status KeepsLivingBackups(const testing::Env& env) {
  const Context ctx = env.context();
  const absl::StatusOr<Database> db = Api<Database>(env.client(), "default").Get(ctx, "shop");
  if (!db.ok() || db->metadata().has_deletion_timestamp()) return absl::OkStatus();
  const absl::StatusOr<CronJob> making = Api<CronJob>(env.client(), "default").Get(ctx, "shop");
  const absl::StatusOr<Job> erasing = Api<Job>(env.client(), "default").Get(ctx, "shop-erase");
  if (!making.ok() || !erasing.ok() ||
      IsConditionTrue(erasing->status().conditions(), "Complete") ||
      making->metadata().owner_references(0).uid() != db->metadata().uid() ||
      BackupsOf(erasing->spec()) != BackupsOf(making->spec().job_template().spec())) {
    return absl::OkStatus();
  }
  return absl::InternalError("a Job erases the backups of a Database that is not being deleted");
}

absl::Status SettlesWithServers(Simulation& sim, int count) {
  KEELSON_RETURN_IF_ERROR(sim.Settle());
  const Client& client = sim.env().client();
  KEELSON_ASSIGN_OR_RETURN(const Database db,
                           Api<Database>(client, "default").Get(sim.env().context(), "shop"));
  const auto* ready = FindCondition(db.status().conditions(), "Ready");
  if (ready != nullptr && ready->status() == "True" && db.status().ready_replicas() == count &&
      ready->observed_generation() == db.metadata().generation()) {
    return absl::OkStatus();
  }
  return absl::InternalError("the Database is not ready: " + ToJson(db.status()));
}

absl::Status DatabaseScenario(Simulation& sim) {
  testing::Env& env = sim.env();
  env.simulated().Script("example.com/backups", {.run_time = absl::Seconds(1)});
  sim.Start("operator", example::AddDatabaseOperator,
            {.manager = {.leader_election = {{.name = "database-operator"}}}});
  sim.Always("living backups are kept", [&env] { return KeepsLivingBackups(env); });
  const Api<Database> databases(env.client(), "default");

  env.Create<Database>("metadata: {name: shop}");
  env.Create<core::v1::Secret>("metadata: {name: shop-credentials}");
  KEELSON_RETURN_IF_ERROR(databases.Scale(env.context(), "shop", 2));
  KEELSON_RETURN_IF_ERROR(SettlesWithServers(sim, 2));

  KEELSON_RETURN_IF_ERROR(databases.Delete(env.context(), "shop"));
  KEELSON_RETURN_IF_ERROR(env.AwaitGone<Database>({"default", "shop"}));
  env.Create<Database>("metadata: {name: shop}");
  return SettlesWithServers(sim, 1);
}

TEST_CASE("the database operator passes under every fault", "[database]") {
  CHECK_OK(testing::Simulate({.env = {.resources = {Resource<Database>()}, .nodes = 1}, .runs = 50},
                             DatabaseScenario));
}

// For same-trace.
TEST_CASE("print the digests of some runs", "[.digests]") {
  const auto print = [](const testing::RunTrace& run) {
    std::printf("run %" PRIu64 " %d %" PRIx64 " %zx\n", run.seed, run.faults, run.digest,
                std::hash<std::string>()(run.text));
  };
  CHECK_OK(testing::Simulate(
      {.env = {.resources = {Resource<example::Widget>()}}, .runs = 20, .on_run = print},
      example::WidgetScenario));
  CHECK_OK(testing::Simulate(
      {.env = {.resources = {Resource<Database>()}, .nodes = 1}, .runs = 10, .on_run = print},
      DatabaseScenario));
}

}  // namespace
}  // namespace keelson::test
