// SPDX-License-Identifier: Apache-2.0
#include <string>
#include <utility>

#include "base/strings.h"
#include "controllers/volumes/inventory.h"
#include "controllers/volumes/on_demand.h"
#include "keelson/controller/events.h"
#include "keelson/controller/owner.h"
#include "keelson/controllers/volumes.h"

namespace keelson {
namespace controllers {
namespace {

Pvc EphemeralClaim(const core::v1::Pod& pod, const core::v1::Volume& volume) {
  const auto& pattern = volume.volume_source().ephemeral().volume_claim_template();
  Pvc claim;
  ObjectMeta& metadata = *claim.mutable_metadata();
  metadata.set_namespace_(pod.metadata().namespace_());
  metadata.set_name(ClaimBehind(volume, pod.metadata()));
  *metadata.mutable_labels() = pattern.metadata().labels();
  *metadata.mutable_annotations() = pattern.metadata().annotations();
  *claim.mutable_spec() = pattern.spec();
  // It fails only for an owner with no uid, which no server sends.
  SetControllerOwner(pod, claim).IgnoreError();
  return claim;
}

// The claims. One that goes, or changes hands, fires the pods that use it.
class EphemeralClaims : public Synced<Pvc> {
 public:
  EphemeralClaims(ManagerCaches manager, const ExternalTrigger& trigger)
      : Synced(manager),
        trigger_(trigger),
        pods_(IndexPodsByClaim(manager)),
        subscription_(untyped().cache().Subscribe(std::bind_front(&EphemeralClaims::Note, this))) {}

  absl::Status WaitForSync(const Context& ctx) const { return cache().WaitForSync(ctx); }

 private:
  void Note(const CacheChange<Object>& change) const {
    const std::string claim = KeyOf(change.object().metadata()).ToString();
    for (const ObjectKey& pod : KeysIndexedAs(pods_, claim)) trigger_.Fire(pod);
  }

  const ExternalTrigger trigger_;
  const ObjectIndex pods_;
  const Subscription subscription_;
};

class EphemeralVolumes {
 public:
  explicit EphemeralVolumes(Manager& manager)
      : events_(manager.client(), "ephemeral_volume"), claims_(manager) {}

  const ExternalTrigger& trigger() const { return trigger_; }

  absl::StatusOr<Next> Reconcile(const Context& ctx, const core::v1::Pod& pod) {
    if (pod.metadata().has_deletion_timestamp()) return Next::OnChange();
    absl::Status result;
    for (const core::v1::Volume& volume : pod.spec().volumes()) {
      if (volume.volume_source().has_ephemeral()) result.Update(Supply(ctx, pod, volume));
    }
    return UnlessOvertaken(result);
  }

 private:
  absl::Status Supply(const Context& ctx, const core::v1::Pod& pod,
                      const core::v1::Volume& volume) {
    KEELSON_ASSIGN_OR_RETURN(const EphemeralClaims* claims, claims_.Get(ctx, trigger_));
    const std::string name = ClaimBehind(volume, pod.metadata());
    absl::Status made;
    std::string complaint;
    if (const auto known = claims->Find({pod.metadata().namespace_(), name})) {
      complaint = CheckMadeFor(*known, pod.metadata());
    } else {
      made = claims->Create(ctx, EphemeralClaim(pod, volume)).status();
      if (!made.ok() && !IsOvertaken(made))
        complaint = Cat("create PVC ", name, ": ", made.message());
    }
    if (!complaint.empty() && !ctx.done()) {
      events_.Warning(ctx, pod, "FailedBinding",
                      Cat("ephemeral volume ", volume.name(), ": ", complaint));
    }
    return made;
  }

  const EventRecorder events_;
  const ExternalTrigger trigger_;
  OnDemand<EphemeralClaims> claims_;
};

// A pod's volumes never change.
bool PodVolumesChanged(const core::v1::Pod& /*before*/, const core::v1::Pod& /*after*/) {
  return false;
}

}  // namespace
}  // namespace controllers

void AddEphemeralVolumeController(Manager& manager, const ControllerOptions& options) {
  using controllers::EphemeralVolumes;
  const auto self = std::make_shared<EphemeralVolumes>(manager);
  manager.Add(Controller<core::v1::Pod>("ephemeral-volume", options,
                                        std::bind_front(&EphemeralVolumes::Reconcile, self))
                  .When(controllers::PodVolumesChanged)
                  .TriggeredBy(self->trigger()));
}

}  // namespace keelson
