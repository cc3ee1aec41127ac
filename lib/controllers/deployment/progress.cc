// SPDX-License-Identifier: Apache-2.0
#include "controllers/deployment/progress.h"

#include <algorithm>

#include "base/strings.h"
#include "controllers/deployment/sizing.h"
#include "keelson/controller/conditions.h"
#include "keelson/meta/time.h"

namespace keelson::controllers {
namespace {

constexpr char kProgressing[] = "Progressing";
constexpr char kRolloutOver[] = "NewReplicaSetAvailable";
constexpr char kRolloutTimedOut[] = "ProgressDeadlineExceeded";
constexpr char kRolloutPaused[] = "DeploymentPaused";

bool HasProgressDeadline(const apps::v1::DeploymentSpec& spec) {
  return spec.has_progress_deadline_seconds() && spec.progress_deadline_seconds() != INT32_MAX;
}

std::string ProgressReason(const apps::v1::DeploymentStatus& status) {
  const auto* condition = FindCondition(status.conditions(), kProgressing);
  return condition != nullptr ? condition->reason() : "";
}

// As in Kubernetes, the condition that was updated last is the last of the list.
void RenewDeploymentCondition(const Observation& seen, absl::Time now,
                              apps::v1::DeploymentStatus& status) {
  auto& conditions = *status.mutable_conditions();
  SetCondition(conditions, seen, now);
  apps::v1::DeploymentCondition renewed = *FindCondition(conditions, seen.type);
  *renewed.mutable_last_update_time() = MakeTime(now);
  RemoveCondition(conditions, seen.type);
  *conditions.Add() = std::move(renewed);
}

// Each reason goes with one status. A new message alone is no news.
void NoteDeploymentCondition(const Observation& seen, absl::Time now,
                             apps::v1::DeploymentStatus& status) {
  const auto* had = FindCondition(status.conditions(), seen.type);
  if (had == nullptr || had->reason() != seen.reason) RenewDeploymentCondition(seen, now, status);
}

// Time in a pause does not count against the deadline.
void NoteRolloutPause(bool paused, absl::Time now, apps::v1::DeploymentStatus& status) {
  const std::string reason = ProgressReason(status);
  if (paused && reason != kRolloutTimedOut) {
    NoteDeploymentCondition({kProgressing, std::nullopt, kRolloutPaused, "Deployment is paused"},
                            now, status);
  } else if (!paused && reason == kRolloutPaused) {
    NoteDeploymentCondition(
        {kProgressing, std::nullopt, "DeploymentResumed", "Deployment is resumed"}, now, status);
  }
}

void NoteCurrentSet(const std::string& name, bool is_new, absl::Time now,
                    apps::v1::DeploymentStatus& status) {
  if (is_new) {
    RenewDeploymentCondition(
        {kProgressing, true, "NewReplicaSetCreated", Cat("Created new replica set ", Quote(name))},
        now, status);
  } else if (FindCondition(status.conditions(), kProgressing) == nullptr) {
    RenewDeploymentCondition(
        {kProgressing, true, "FoundNewReplicaSet", Cat("Found new replica set ", Quote(name))}, now,
        status);
  }
}

void CountDeployedPods(const Lineage& lineage, apps::v1::DeploymentStatus& status) {
  std::int64_t wanted = 0;
  std::int64_t replicas = 0;
  std::int64_t updated = 0;
  std::int64_t ready = 0;
  std::int64_t available = 0;
  for (const SizedSet& one : lineage.sets) {
    const apps::v1::ReplicaSetStatus& counted = one.set->status();
    wanted += one.size;
    replicas += counted.replicas();
    if (!lineage.IsOld(one)) updated = counted.replicas();
    ready += counted.ready_replicas();
    available += counted.available_replicas();
  }
  const auto narrow = [](std::int64_t count) {
    return static_cast<std::int32_t>(std::clamp<std::int64_t>(count, 0, INT32_MAX));
  };
  status.set_replicas(narrow(replicas));
  status.set_updated_replicas(narrow(updated));
  status.set_ready_replicas(narrow(ready));
  status.set_available_replicas(narrow(available));
  status.set_unavailable_replicas(narrow(wanted - available));
}

Observation AvailabilityOfDeployment(const apps::v1::DeploymentSpec& spec, std::int32_t available) {
  if (available >= BoundsOfRollout(spec).least_available) {
    return {"Available", true, "MinimumReplicasAvailable", "Deployment has minimum availability."};
  }
  return {"Available", false, "MinimumReplicasUnavailable",
          "Deployment does not have minimum availability."};
}

bool RolloutHasMoved(const apps::v1::DeploymentStatus& before,
                     const apps::v1::DeploymentStatus& after) {
  return after.updated_replicas() > before.updated_replicas() ||
         after.replicas() - after.updated_replicas() <
             before.replicas() - before.updated_replicas() ||
         after.ready_replicas() > before.ready_replicas() ||
         after.available_replicas() > before.available_replicas();
}

void JudgeRollout(const apps::v1::Deployment& deployment, const Lineage& lineage, absl::Time now,
                  apps::v1::DeploymentStatus& status) {
  // What befalls the pods of a rollout that is over does not open it again.
  if (ProgressReason(status) == kRolloutOver && status.replicas() == status.updated_replicas()) {
    return;
  }
  const std::string who =
      lineage.current
          ? Cat("ReplicaSet ", Quote(lineage.sets[*lineage.current].set->metadata().name()))
          : Cat("Deployment ", Quote(deployment.metadata().name()));
  if (IsRolledOut(deployment.spec(), status)) {
    NoteDeploymentCondition(
        {kProgressing, true, kRolloutOver, who + " has successfully progressed."}, now, status);
  } else if (RolloutHasMoved(deployment.status(), status)) {
    RenewDeploymentCondition({kProgressing, true, "ReplicaSetUpdated", who + " is progressing."},
                             now, status);
  } else if (ProgressDeadlineOf(deployment.spec(), status) <= now) {
    RenewDeploymentCondition(
        {kProgressing, false, kRolloutTimedOut, who + " has timed out progressing."}, now, status);
  }
}

// That of the current set, or else of the oldest that has one.
void CopyReplicaFailure(const Lineage& lineage, apps::v1::DeploymentStatus& status) {
  constexpr char kType[] = "ReplicaFailure";
  const apps::v1::ReplicaSetCondition* failure = nullptr;
  for (const SizedSet& one : lineage.sets) {
    const auto* found = FindCondition(one.set->status().conditions(), kType);
    if (found != nullptr && (failure == nullptr || !lineage.IsOld(one))) failure = found;
  }
  if (failure == nullptr) {
    RemoveCondition(*status.mutable_conditions(), kType);
    return;
  }
  NoteDeploymentCondition(
      {kType, failure->status() == "True", failure->reason(), failure->message()},
      ToTime(failure->last_transition_time()), status);
}

}  // namespace

apps::v1::DeploymentStatus StatusOfDeployment(const apps::v1::Deployment& deployment,
                                              const Lineage& lineage, RolloutStep step,
                                              absl::Time now) {
  const apps::v1::DeploymentSpec& spec = deployment.spec();
  apps::v1::DeploymentStatus status = deployment.status();
  status.set_observed_generation(deployment.metadata().generation());
  if (HasProgressDeadline(spec) && !deployment.metadata().has_deletion_timestamp()) {
    NoteRolloutPause(spec.paused(), now, status);
    if (lineage.current) {
      NoteCurrentSet(lineage.sets[*lineage.current].set->metadata().name(),
                     step == RolloutStep::kBegun, now, status);
    }
  }
  CountDeployedPods(lineage, status);
  NoteDeploymentCondition(AvailabilityOfDeployment(spec, status.available_replicas()), now, status);
  if (step == RolloutStep::kNone) return status;
  if (HasProgressDeadline(spec)) {
    JudgeRollout(deployment, lineage, now, status);
  } else {
    RemoveCondition(*status.mutable_conditions(), kProgressing);
  }
  CopyReplicaFailure(lineage, status);
  return status;
}

apps::v1::DeploymentStatus StatusOfRefusedDeployment(const apps::v1::Deployment& deployment,
                                                     const Lineage& lineage,
                                                     const std::string& message, absl::Time now) {
  apps::v1::DeploymentStatus status =
      StatusOfDeployment(deployment, lineage, RolloutStep::kNone, now);
  if (HasProgressDeadline(deployment.spec())) {
    NoteDeploymentCondition({kProgressing, false, "ReplicaSetCreateError", message}, now, status);
  }
  return status;
}

bool IsRolledOut(const apps::v1::DeploymentSpec& spec, const apps::v1::DeploymentStatus& status) {
  return status.updated_replicas() == spec.replicas() && status.replicas() == spec.replicas() &&
         status.available_replicas() == spec.replicas();
}

absl::Time ProgressDeadlineOf(const apps::v1::DeploymentSpec& spec,
                              const apps::v1::DeploymentStatus& status) {
  const auto* condition = FindCondition(status.conditions(), kProgressing);
  if (condition == nullptr || condition->reason() == kRolloutOver ||
      condition->reason() == kRolloutTimedOut) {
    return absl::InfiniteFuture();
  }
  return ToTime(condition->last_update_time()) + absl::Seconds(spec.progress_deadline_seconds());
}

}  // namespace keelson::controllers
