// SPDX-License-Identifier: Apache-2.0
#include "crd/lifecycle/controller.h"

#include <algorithm>
#include <utility>

#include "base/retry_pauses.h"
#include "base/strings.h"
#include "crd/serving/custom_versions.h"
#include "keelson/base/status_macros.h"
#include "keelson/crd/removed_kinds.h"
#include "keelson/meta/errors.h"
#include "keelson/patch/apply.h"
#include "keelson/server/stores.h"

namespace keelson::crd {
namespace {

// Real time: what failed is the storage.
constexpr Backoff kCrdBackoff{absl::Milliseconds(20), absl::Seconds(10)};
constexpr std::size_t kObjectsPerRead = 256;

bool AwaitsCleanup(const Crd& crd) {
  return crd.metadata().has_deletion_timestamp() &&
         rules::Contains(crd.metadata().finalizers(), kCleanupFinalizer);
}

// Deletes each object that the watch reports as new.
absl::Status DeleteArrivals(const Context& ctx, rest::Watch& watch, Store& objects) {
  for (bool more = true; more;) {
    KEELSON_ASSIGN_OR_RETURN(const rest::Watch::Batch batch, watch.Read(ctx, kObjectsPerRead));
    for (const rest::Event& event : batch.events) {
      if (event.type != EventType::kAdded) continue;
      KEELSON_ASSIGN_OR_RETURN(const auto object, event.object.object());
      const ObjectMeta& metadata = object->metadata();
      const absl::Status status =
          objects.Delete(SystemCall(ctx, metadata.namespace_(), metadata.name()), {}).status();
      if (!IsNotFound(status)) KEELSON_RETURN_IF_ERROR(status);
    }
    more = batch.more;
  }
  return absl::OkStatus();
}

}  // namespace

CrdController::CrdController(const Assembly& assembly, const CrdSurroundings& surroundings,
                             std::shared_ptr<CrdFollower> follower)
    : registry_(assembly.registry),
      clock_(assembly.api.clock),
      logger_(assembly.api.logger),
      definitions_(surroundings.definitions),
      writer_(definitions_->MakeSubresource({.self_contained = true})),
      publisher_(std::make_shared<CrdPublisher>(surroundings, logger_,
                                                [wakeup = wakeup_] { wakeup->Notify(); })),
      follower_(std::move(follower)) {}

CrdController::~CrdController() { publisher_->Close(); }

absl::Status CrdController::Start(const Context& ctx, const std::shared_ptr<ApiServer>& api) {
  publisher_->Open(registry_, api);
  KEELSON_RETURN_IF_ERROR(publisher_->CatchUp(ctx));
  if (follower_ != nullptr) {
    KEELSON_RETURN_IF_ERROR(follower_->Start(ctx, api, [wakeup = wakeup_] { wakeup->Notify(); }));
  }
  api->CompleteRoutes();
  return absl::OkStatus();
}

void CrdController::Run(const Context& ctx) {
  const std::shared_ptr<Clock> real = SystemClock();
  RetryPauses pauses(kCrdBackoff);
  absl::Time retry;
  do {
    const bool settled = Pass(ctx);
    if (settled) pauses.Reset();
    retry = settled ? absl::InfiniteFuture() : real->Now() + pauses.Next();
  } while (wakeup_->Wait(ctx, *real, retry));
}

bool CrdController::Pass(const Context& ctx) {
  bool settled = Succeeded(RunFollower(ctx), "follower");
  if (!Succeeded(publisher_->CatchUp(ctx), "definitions")) return false;
  unsettled_groups_.merge(publisher_->TakeChangedGroups());
  std::set<std::string> being_deleted;
  for (const std::string& group : std::exchange(unsettled_groups_, {})) {
    // First, so that the follower knows of a definition that is established.
    const bool managed = Succeeded(TellFollower(ctx, group), group);
    if (!Succeeded(AcceptNames(ctx, group), group) || !managed) {
      settled = false;
      unsettled_groups_.insert(group);
    }
    for (const KnownCrd& known : publisher_->InGroup(group)) {
      if (!AwaitsCleanup(*known.outline)) continue;
      const std::string& name = known.outline->metadata().name();
      being_deleted.insert(name);
      unsettled_groups_.insert(group);
      settled = Succeeded(Finalize(ctx, known), name) && settled;
    }
  }
  std::erase_if(cleanups_, [&](const auto& entry) { return !being_deleted.contains(entry.first); });
  return settled;
}

absl::Status CrdController::RunFollower(const Context& ctx) {
  if (follower_ == nullptr) return absl::OkStatus();
  std::set<std::string> groups;
  absl::Status status = follower_->CatchUp(ctx, groups);
  if (groups.empty()) return status;
  // Another server may have followed a definition that only a read brings here.
  definitions_->Get(SystemCall(ctx, "", "any"), {}).IgnoreError();
  unsettled_groups_.merge(groups);
  return status;
}

absl::Status CrdController::TellFollower(const Context& ctx, const std::string& group) {
  if (follower_ == nullptr) return absl::OkStatus();
  std::set<std::string> served;
  for (const KnownCrd& known : publisher_->InGroup(group)) {
    for (const CrdVersion& version : known.outline->spec().versions()) {
      if (version.served()) served.insert(version.name());
    }
  }
  return follower_->Follow(ctx, group, std::move(served));
}

absl::Status CrdController::AcceptNames(const Context& ctx, const std::string& group) {
  const std::vector<KnownCrd> definitions = publisher_->InGroup(group);
  GroupNames names;
  for (const KnownCrd& known : definitions) {
    names.Hold(known.outline->status().accepted_names());
    if (known.shadowed) names.Reserve(known.outline->spec().names().plural());
  }
  absl::Status result;
  for (const KnownCrd& known : definitions) {
    const auto& before = known.outline->status();
    Crd crd = *known.outline;
    names.Release(before.accepted_names());
    names.Accept(crd, clock_->Now());
    const absl::Status status = Equal(crd.status(), before) ? absl::OkStatus() : Write(ctx, crd);
    names.Hold(crd.status().accepted_names());
    if (!status.ok()) names.Hold(before.accepted_names());  // Either may be the stored ones.
    result.Update(status);
  }
  return result;
}

absl::Status CrdController::Finalize(const Context& ctx, const KnownCrd& known) {
  Crd crd = *known.outline;
  if (IsEstablished(crd) && !known.shadowed) {
    const absl::StatusOr<bool> emptied = RemoveObjects(ctx, crd);
    if (!emptied.ok()) {
      cleanups_.erase(crd.metadata().name());
      const std::string why(emptied.status().message());
      ReportDeletion(ctx, crd, {"Terminating", true, "InstanceDeletionFailed", why}).IgnoreError();
      return emptied.status();
    }
    if (!*emptied) {
      return ReportDeletion(
          ctx, crd, {"Terminating", true, "InstanceDeletionInProgress", "some objects are left"});
    }
    const RegistryOptions& stored = registry_.options();
    KEELSON_RETURN_IF_ERROR(
        NoteRemovedKind(ctx, *stored.storage, stored.key_root(),
                        {crd.spec().group(), crd.status().accepted_names().kind()}));
  }
  SetCrdCondition(crd, {"Terminating", false, "InstanceDeletionCompleted", "no object is left"},
                  clock_->Now());
  auto& finalizers = *crd.mutable_metadata()->mutable_finalizers();
  finalizers.erase(std::remove(finalizers.begin(), finalizers.end(), kCleanupFinalizer),
                   finalizers.end());
  return Write(ctx, crd);
}

absl::StatusOr<bool> CrdController::RemoveObjects(const Context& ctx, const Crd& crd) {
  const CrdVersion* version = StorageVersion(crd);
  if (version == nullptr) return true;
  Cleanup& cleanup = cleanups_[crd.metadata().name()];
  if (cleanup.watch == nullptr || cleanup.uid != crd.metadata().uid()) {
    // A store of its own, since no version need be served. The mark of a deletion neither prunes
    // nor converts, so no webhook need be up.
    cleanup.uid = crd.metadata().uid();
    rest::Strategy strategy;
    strategy.storage.other_versions = OtherVersionNames(crd);
    KEELSON_ASSIGN_OR_RETURN(cleanup.objects,
                             registry_.MakeStore(CustomKind(crd, version->name()), strategy));
    KEELSON_ASSIGN_OR_RETURN(cleanup.watch, cleanup.objects->OpenWatch(SystemCall(ctx), {}));
    cleanup.watch->Start([wakeup = wakeup_] { wakeup->Notify(); });
  }
  KEELSON_RETURN_IF_ERROR(DeleteArrivals(ctx, *cleanup.watch, *cleanup.objects));
  KEELSON_ASSIGN_OR_RETURN(const rest::ListResult left,
                           cleanup.objects->List(SystemCall(ctx), {.limit = 1}));
  return left.items.empty();
}

absl::Status CrdController::ReportDeletion(const Context& ctx, const Crd& crd,
                                           const CrdVerdict& verdict) {
  Crd edited = crd;
  SetCrdCondition(edited, verdict, clock_->Now());
  return Equal(edited.status(), crd.status()) ? absl::OkStatus() : Write(ctx, edited);
}

absl::Status CrdController::Write(const Context& ctx, const Crd& edited) {
  const rest::Call call = SystemCall(ctx, "", edited.metadata().name());
  const auto mutate = [&](const Object* current) -> absl::StatusOr<Object> {
    Crd crd = current->As<Crd>();
    *crd.mutable_status() = edited.status();
    *crd.mutable_metadata()->mutable_finalizers() = edited.metadata().finalizers();
    crd.mutable_metadata()->set_resource_version(edited.metadata().resource_version());
    Object object(std::move(crd));
    RecordUpdate(KindOf<Crd>(), current, object,
                 {.name = "kube-apiserver", .subresource = "status", .time = clock_->Now()});
    return object;
  };
  absl::Status status = writer_->Update(call, mutate, {}).status();
  // A read brings the store up to date, so that no later pass goes by what was there before.
  definitions_->Get(call, {}).IgnoreError();
  KEELSON_RETURN_IF_ERROR(publisher_->CatchUp(ctx));
  return status;
}

bool CrdController::Succeeded(const absl::Status& status, const std::string& subject) const {
  if (status.ok() || IsConflict(status) || IsNotFound(status) || absl::IsCancelled(status)) {
    return status.ok();
  }
  logger_.Log(LogLevel::kWarning, "work on a definition failed and will be retried",
              {{"subject", subject}, {"error", ToStd(status.message())}});
  return false;
}

}  // namespace keelson::crd
