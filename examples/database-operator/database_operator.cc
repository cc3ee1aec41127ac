// SPDX-License-Identifier: Apache-2.0
#include "database_operator.h"

#include "keelson/api/apps/v1/types.pb.h"
#include "keelson/api/batch/v1/types.pb.h"
#include "keelson/api/core/v1/config.pb.h"
#include "keelson/api/core/v1/service.pb.h"
#include "keelson/client/metadata_only.h"
#include "keelson/controller/conditions.h"
#include "keelson/controller/events.h"
#include "keelson/controller/finalizer.h"
#include "keelson/controller/owner.h"
#include "keelson/controller/status.h"
#include "keelson/meta/validation.h"

namespace example {
namespace {

using namespace keelson;
using apps::v1::StatefulSet;
using batch::v1::CronJob, batch::v1::Job, batch::v1::JobSpec;
using core::v1::ConfigMap, core::v1::Secret, core::v1::Service;

constexpr char kServers[] = R"(
spec:
  replicas: $replicas
  serviceName: $name
  selector: {matchLabels: {example.com/database: $name}}
  template:
    metadata:
      labels: {example.com/database: $name}
      annotations: {example.com/secret-version: $secret_version}
    spec:
      containers:
      - name: postgres
        image: postgres:$version
        envFrom: [{secretRef: {name: $secret}}]
        volumeMounts:
        - {name: data, mountPath: /var/lib/postgresql}
        - {name: config, mountPath: /etc/postgresql/conf.d}
      volumes: [{name: config, configMap: {name: $name}}]
  volumeClaimTemplates:
  - metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: $storage}}}
)";

constexpr char kService[] = R"(
spec: {clusterIP: None, selector: {example.com/database: $name}, ports: [{port: 5432}]}
)";

constexpr char kBackups[] = R"(
spec: {schedule: $schedule, concurrencyPolicy: Forbid, jobTemplate: {spec: $work}}
)";

constexpr char kWork[] = R"(
template:
  spec:
    restartPolicy: Never
    containers: [{name: backups, image: example.com/backups, args: [$verb, $name, $uid]}]
)";

// What a Job does to the database's backups: "make" or "erase". They go by its uid, since a stale
// cache can show a deletion when another Database has taken the name.
absl::StatusOr<JobSpec> Work(const Database& db, const char* verb) {
  return FromYaml<JobSpec>(
      kWork, {{"verb", verb}, {"name", db.metadata().name()}, {"uid", db.metadata().uid()}});
}

struct Operator {
  absl::StatusOr<Next> Reconcile(const Context& ctx, const Database& db) const {
    const absl::StatusOr<StatefulSet> servers = ApplyChildren(ctx, db);
    KEELSON_RETURN_IF_ERROR(EditStatus(ctx, client, db, [&](DatabaseStatus& status) {
      status.set_selector("example.com/database=" + db.metadata().name());
      Observation ready{"Ready", false, "Blocked", std::string(servers.status().message()),
                        db.metadata().generation()};
      if (servers.ok()) {
        const auto& seen = servers->status();
        status.set_replicas(seen.replicas());
        status.set_ready_replicas(seen.ready_replicas());
        ready.status = seen.observed_generation() == servers->metadata().generation() &&
                       seen.updated_replicas() == db.spec().replicas() &&
                       seen.ready_replicas() == db.spec().replicas();
        ready.reason = *ready.status ? "Running" : "RollingOut";
      }
      SetCondition(*status.mutable_conditions(), ready, client.options().clock->Now());
    }));
    if (servers.ok()) return Next::OnChange();
    events.Warning(ctx, db, "Blocked", std::string(servers.status().message()));
    // What the server finds invalid now, such as the schedule, it will on every retry.
    return IsInvalid(servers.status()) ? Terminal(servers.status()) : servers.status();
  }

  absl::StatusOr<StatefulSet> ApplyChildren(const Context& ctx, const Database& db) const {
    const std::string& name = db.metadata().name();
    const DatabaseSpec& spec = db.spec();
    const auto secret = secrets.Get({db.metadata().namespace_(), spec.secret_name()});
    if (!secret.ok()) return NotYet("there is no Secret " + spec.secret_name(), absl::Hours(1));

    KEELSON_ASSIGN_OR_RETURN(const JobSpec work, Work(db, "make"));
    const YamlArguments backups = {{"schedule", spec.backup_schedule()}, {"work", work}};
    const YamlArguments config = {{"files", spec.config()}};
    KEELSON_RETURN_IF_ERROR(ApplyOwned<CronJob>(ctx, client, db, kBackups, backups).status());
    KEELSON_RETURN_IF_ERROR(
        ApplyOwned<ConfigMap>(ctx, client, db, "data: $files", config).status());
    KEELSON_RETURN_IF_ERROR(
        ApplyOwned<Service>(ctx, client, db, kService, {{"name", name}}).status());
    return ApplyOwned<StatefulSet>(ctx, client, db, kServers,
                                   {{"name", name},
                                    {"replicas", spec.replicas()},
                                    {"version", spec.version()},
                                    {"storage", spec.storage()},
                                    {"secret", spec.secret_name()},
                                    {"secret_version", (*secret)->metadata().resource_version()}});
  }

  absl::Status EraseBackups(const Context& ctx, const Database& db) const {
    if (HasFinalizer(db.metadata(), "foregroundDeletion") ||
        HasFinalizer(db.metadata(), "orphan")) {
      return NotYet("the garbage collector would take the Job away", absl::Seconds(1));
    }
    KEELSON_ASSIGN_OR_RETURN(const JobSpec work, Work(db, "erase"));
    const absl::StatusOr<Job> job =
        ApplyOwned<Job>(ctx, client, db, "{metadata: {name: $name-erase}, spec: $work}",
                        {{"name", db.metadata().name()}, {"work", work}});
    if (IsNamespaceTerminating(job.status())) {
      ctx.logger().Log(LogLevel::kWarning, "the backups stay: their namespace can run no Job");
      return absl::OkStatus();
    }
    KEELSON_RETURN_IF_ERROR(job.status());
    if (IsConditionTrue(job->status().conditions(), "Failed")) {
      events.Warning(ctx, db, "EraseFailed", "delete the Job to try again");
      return Terminal(absl::InternalError("the Job that erases the backups has failed"));
    }
    if (!IsConditionTrue(job->status().conditions(), "Complete")) return NotYet("the Job runs");
    events.Normal(ctx, db, "Erased", "the backups are gone");
    return absl::OkStatus();
  }

  Client client;
  EventRecorder events;
  Cache<PartialObjectMetadata> secrets;  // No password is ever sent to this program.
};

// A leader that was paused can write one outdated status after its successor has taken over.
bool SpecOrReadinessChanged(const Database& before, const Database& after) {
  return GenerationChanged(before, after) ||
         IsConditionTrue(before.status().conditions(), "Ready") !=
             IsConditionTrue(after.status().conditions(), "Ready");
}

void SetDefaults(Database& db) {
  if (db.spec().has_secret_name() || db.metadata().name().empty()) return;
  db.mutable_spec()->set_secret_name(db.metadata().name() + "-credentials");
}

void Validate(const Database& db, FieldErrors& errors) {
  const std::string& name = db.metadata().name();  // Its Service and its pods are named after it.
  if (name.size() > 40 || !CheckDns1035Label(name).empty()) {
    errors.Invalid("metadata.name", name, "must be a DNS label of up to 40 characters");
  }
  if (!db.spec().has_secret_name()) errors.Required("spec.secretName");
}

}  // namespace

Webhook<Database> DatabaseWebhook() { return {.defaults = SetDefaults, .validate = Validate}; }

void AddDatabaseOperator(Manager& manager) {
  const Operator self{manager.client(), EventRecorder(manager.client(), "database-operator"),
                      Cache<PartialObjectMetadata>(manager.GetCache(MetadataOf<Secret>()))};
  manager.Add(DatabaseWebhook());
  manager.Add(
      Controller<Database>("databases", {.workers = 4}, std::bind_front(&Operator::Reconcile, self))
          .When(SpecOrReadinessChanged)
          .Owns<StatefulSet>()
          .Owns<Service>()
          .Owns<ConfigMap>()
          .Owns<CronJob>(GenerationChanged)
          .Owns<Job>()
          .References(MetadataOf<Secret>(),
                      [](const Database& db) { return db.spec().secret_name(); })
          .Finalizes("example.com/backups", std::bind_front(&Operator::EraseBackups, self)));
}

}  // namespace example
