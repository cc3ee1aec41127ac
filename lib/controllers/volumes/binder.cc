// SPDX-License-Identifier: Apache-2.0
#include <utility>

#include "controllers/volumes/binding_plan.h"
#include "controllers/volumes/inventory.h"
#include "keelson/api/core/pod.h"
#include "keelson/controller/events.h"
#include "keelson/controllers/volumes.h"

namespace keelson {
namespace controllers {
namespace {

// The volume that a claim names, or else its class.
std::vector<std::string> WishOfClaim(const Object& object) {
  const Pvc& claim = object.As<Pvc>();
  if (!claim.spec().volume_name().empty()) return {"volume " + claim.spec().volume_name()};
  return {"class " + ClassNameOf(claim)};
}

bool AwaitsNode(const core::v1::Pod& pod) {
  return pod.spec().node_name().empty() && !api::HasFinished(pod.status());
}

// A binding is four writes, the volume's first. Each is planned from what is stored, so a turn that
// is cut short anywhere is finished by the next.
class VolumeBinder {
 public:
  explicit VolumeBinder(Manager& manager)
      : inventory_(manager),
        by_wish_(inventory_.claims().untyped().cache().AddIndex(WishOfClaim)),
        pods_(IndexPodsByClaim(manager)),
        events_(manager.client(), "persistentvolume-controller") {}

  absl::StatusOr<Next> ReconcileClaim(const Context& ctx, const Pvc& claim) const {
    const absl::Status synced = SyncClaim(ctx, claim);
    if (!synced.ok() && !IsOvertaken(synced) && !ctx.done()) {
      events_.Warning(ctx, claim, "FailedBinding", std::string(synced.message()));
    }
    return UnlessOvertaken(synced);
  }

  absl::StatusOr<Next> ReconcileVolume(const Context& ctx, const Pv& volume) const {
    return UnlessOvertaken(SyncVolume(ctx, volume));
  }

  std::vector<ObjectKey> ClaimsOfVolume(const Pv& volume) const {
    std::vector<ObjectKey> keys = volume.spec().has_claim_ref()
                                      ? std::vector{ClaimKeyOf(volume)}
                                      : KeysIndexedAs(by_wish_, "class " + ClassNameOf(volume));
    for (ObjectKey& key : KeysIndexedAs(by_wish_, "volume " + volume.metadata().name())) {
      keys.push_back(std::move(key));
    }
    return keys;
  }

  std::vector<ObjectKey> ClaimsOfClass(const StorageClass& storage_class) const {
    const ObjectMeta& metadata = storage_class.metadata();
    std::vector<ObjectKey> keys = KeysIndexedAs(by_wish_, "class " + metadata.name());
    if (!api::IsDefaultStorageClass(metadata)) return keys;
    for (ObjectKey& key : KeysIndexedAs(by_wish_, "class ")) keys.push_back(std::move(key));
    return keys;
  }

 private:
  absl::Status SyncClaim(const Context& ctx, const Pvc& claim) const {
    using Action = ClaimStep::Action;
    KEELSON_ASSIGN_OR_RETURN(ClaimSurroundings around, Survey(ctx, claim));
    ClaimStep step = PlanClaim(claim, around);
    // A cache that lags must neither lose a claim, nor have a volume made that is not needed.
    if (step.action == Action::kLose && !claim.spec().volume_name().empty()) {
      KEELSON_ASSIGN_OR_RETURN(around.named,
                               inventory_.ReadVolume(ctx, claim.spec().volume_name()));
      step = PlanClaim(claim, around);
    } else if (step.action == Action::kSetClass ||
               (step.action == Action::kHandOver && !IsAnnotated(claim, kStorageProvisioner) &&
                !WaitsForConsumer(around.storage_class.get()))) {
      KEELSON_ASSIGN_OR_RETURN(const bool coming, inventory_.IsOfferComing(ctx, claim));
      if (coming) return absl::OkStatus();
    }
    return TakeStep(ctx, claim, step, around);
  }

  absl::StatusOr<ClaimSurroundings> Survey(const Context& ctx, const Pvc& claim) const {
    ClaimSurroundings around;
    if (const std::string& name = claim.spec().volume_name(); !name.empty()) {
      around.named = inventory_.volumes().Find({"", name});
      return around;
    }
    around.offer = inventory_.OfferFor(claim);
    KEELSON_ASSIGN_OR_RETURN(around.storage_class, inventory_.ClassFor(ctx, claim));
    KEELSON_ASSIGN_OR_RETURN(const auto classes, inventory_.classes().cache().List());
    if (const StorageClass* usual = DefaultAmong(classes)) {
      around.default_class = usual->metadata().name();
    }
    KEELSON_ASSIGN_OR_RETURN(const auto users, pods_.Find(KeyOf(claim.metadata()).ToString()));
    for (const auto& pod : users) {
      if (AwaitsNode(*pod)) around.unscheduled_pods.push_back(pod->metadata().name());
    }
    return around;
  }

  absl::Status TakeStep(const Context& ctx, const Pvc& claim, const ClaimStep& step,
                        const ClaimSurroundings& around) const {
    switch (step.action) {
      case ClaimStep::Action::kBind:
        return Bind(ctx, claim, *step.volume);
      case ClaimStep::Action::kSetClass: {
        Pvc classed = claim;
        classed.mutable_spec()->set_storage_class_name(around.default_class);
        return inventory_.claims().Update(ctx, std::move(classed)).status();
      }
      case ClaimStep::Action::kHandOver:
        KEELSON_RETURN_IF_ERROR(HandOver(ctx, claim, around.storage_class->provisioner()));
        break;
      case ClaimStep::Action::kLose:
        if (claim.status().phase() == "Lost") return absl::OkStatus();
        KEELSON_RETURN_IF_ERROR(
            inventory_.claims().SetStatus(ctx, claim, ClaimInPhase(claim, "Lost").status()));
        break;
      case ClaimStep::Action::kWait:
        KEELSON_RETURN_IF_ERROR(
            inventory_.claims().SetStatus(ctx, claim, ClaimInPhase(claim, "Pending").status()));
        break;
    }
    Tell(ctx, claim, step.event);
    return absl::OkStatus();
  }

  absl::Status Bind(const Context& ctx, Pvc claim, Pv volume) const {
    if (volume.spec().claim_ref().uid() != claim.metadata().uid()) {
      KEELSON_ASSIGN_OR_RETURN(volume,
                               inventory_.volumes().Update(ctx, ReservedFor(volume, claim)));
    }
    KEELSON_RETURN_IF_ERROR(SetPhase(ctx, volume, "Bound", ""));
    if (!IsAnnotated(claim, kBindCompleted)) {
      KEELSON_ASSIGN_OR_RETURN(claim, inventory_.claims().Update(ctx, ClaimNaming(claim, volume)));
    }
    return inventory_.claims().SetStatus(ctx, claim, ClaimBoundTo(claim, volume).status());
  }

  absl::Status HandOver(const Context& ctx, Pvc claim, const std::string& provisioner) const {
    const std::string* known = EntryOf(claim.metadata().annotations(), kStorageProvisioner);
    if (known != nullptr && *known == provisioner) return absl::OkStatus();
    Annotate(claim, kStorageProvisioner, provisioner);
    Annotate(claim, kBetaStorageProvisioner, provisioner);
    return inventory_.claims().Update(ctx, std::move(claim)).status();
  }

  absl::Status SyncVolume(const Context& ctx, Pv volume) const {
    using Action = VolumeStep::Action;
    std::shared_ptr<const Pvc> claim;
    if (!volume.spec().claim_ref().uid().empty()) {
      KEELSON_ASSIGN_OR_RETURN(claim, inventory_.ClaimNamedBy(ctx, volume));
    }
    const VolumeStep step = PlanVolume(volume, claim.get());
    const bool moves = !step.phase.empty() && step.phase != volume.status().phase();
    if (moves) {
      KEELSON_RETURN_IF_ERROR(
          SetPhase(ctx, volume, step.phase, step.phase == "Failed" ? step.event.message : ""));
    }
    if (step.action == Action::kUnbind) {
      KEELSON_RETURN_IF_ERROR(inventory_.volumes().Update(ctx, UnboundVolume(volume)).status());
    } else if (step.action == Action::kDelete) {
      KEELSON_RETURN_IF_ERROR(inventory_.volumes().Delete(
          ctx, volume, {.resource_version = volume.metadata().resource_version()}));
    }
    if (moves || step.action != Action::kNone) Tell(ctx, volume, step.event);
    return absl::OkStatus();
  }

  absl::Status SetPhase(const Context& ctx, Pv& volume, const std::string& phase,
                        const std::string& message) const {
    if (volume.status().phase() == phase) return absl::OkStatus();
    volume.mutable_status()->set_phase(phase);
    volume.mutable_status()->set_message(message);
    KEELSON_ASSIGN_OR_RETURN(volume, inventory_.volumes().UpdateStatus(ctx, volume));
    return absl::OkStatus();
  }

  template <typename T>
  void Tell(const Context& ctx, const T& object, const BindingEvent& event) const {
    if (event.reason.empty()) return;
    events_.Record(ctx, GvkOf(object), object.metadata(),
                   {event.type, event.reason, event.message});
  }

  const VolumeInventory inventory_;
  const ObjectIndex by_wish_;
  const Index<core::v1::Pod> pods_;
  const EventRecorder events_;
};

std::vector<ObjectKey> ClaimsOfUnscheduledPod(const core::v1::Pod& pod) {
  return AwaitsNode(pod) ? ClaimsOfPod(pod) : std::vector<ObjectKey>();
}

Referents ClaimThatVolumeNames(const Pv& volume) {
  const ObjectKey key = ClaimKeyOf(volume);
  return key.namespace_.empty() ? Referents() : Referents(key);
}

}  // namespace
}  // namespace controllers

void AddVolumeBinder(Manager& manager, const ControllerOptions& options) {
  using controllers::Pv;
  using controllers::Pvc;
  using controllers::VolumeBinder;
  const auto self = std::make_shared<VolumeBinder>(manager);
  manager.Add(
      Controller<Pvc>("claims", options, std::bind_front(&VolumeBinder::ReconcileClaim, self))
          .Watches<Pv>(std::bind_front(&VolumeBinder::ClaimsOfVolume, self))
          .Watches<controllers::StorageClass>(std::bind_front(&VolumeBinder::ClaimsOfClass, self))
          .Watches<core::v1::Pod>(controllers::ClaimsOfUnscheduledPod, GenerationChanged));
  manager.Add(
      Controller<Pv>("volumes", options, std::bind_front(&VolumeBinder::ReconcileVolume, self))
          .References<Pvc>(controllers::ClaimThatVolumeNames));
}

}  // namespace keelson
