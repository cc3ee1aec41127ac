// SPDX-License-Identifier: Apache-2.0
#include <utility>

#include "base/strings.h"
#include "controllers/volumes/inventory.h"
#include "controllers/volumes/provision_plan.h"
#include "keelson/api/core/v1/node.pb.h"
#include "keelson/client/discovery.h"
#include "keelson/controller/events.h"
#include "keelson/controllers/volumes.h"
#include "keelson/meta/errors.h"

namespace keelson {
namespace controllers {
namespace {

// For a claim that has yet to get a volume, or a larger one.
std::vector<std::string> ClassOfUnservedClaim(const Object& object) {
  const Pvc& claim = object.As<Pvc>();
  if (!claim.spec().volume_name().empty() && !WantsExpansion(claim)) return {};
  return {ClassNameOf(claim)};
}

class SimulatedProvisioner {
 public:
  explicit SimulatedProvisioner(Manager& manager)
      : client_(manager.client()),
        inventory_(manager),
        unserved_(inventory_.claims().untyped().cache().AddIndex(ClassOfUnservedClaim)),
        events_(client_, kSimulatedDriver) {}

  absl::StatusOr<Next> ReconcileClaim(const Context& ctx, const Pvc& claim) const {
    if (claim.metadata().has_deletion_timestamp()) return Next::OnChange();
    if (!claim.spec().volume_name().empty()) {
      return Finish(ctx, claim, "VolumeResizeFailed", Expand(ctx, claim));
    }
    return Finish(ctx, claim, "ProvisioningFailed",
                  api::ClassOf(claim) ? Provision(ctx, claim) : SupplyDefaultClass(ctx, claim));
  }

  absl::StatusOr<Next> ReconcileVolume(const Context& ctx, const Pv& volume) const {
    if (!IsSpentVolume(volume)) return Next::OnChange();
    // Not if it has been saved since, by another policy or another claim.
    const DeleteOptions unchanged{.resource_version = volume.metadata().resource_version()};
    return Finish(ctx, volume, "VolumeFailedDelete",
                  inventory_.volumes().Delete(ctx, volume, unchanged));
  }

  // A volume that a claim with no class had counted on may have gone to another.
  std::vector<ObjectKey> ClaimsOfVolume(const Pv& volume) const {
    if (volume.spec().has_claim_ref()) return {ClaimKeyOf(volume)};
    return ClassNameOf(volume).empty() ? KeysIndexedAs(unserved_, "") : std::vector<ObjectKey>();
  }

  std::vector<ObjectKey> ClaimsOfClass(const StorageClass& storage_class) const {
    std::vector<ObjectKey> keys = KeysIndexedAs(unserved_, storage_class.metadata().name());
    for (ObjectKey& key : KeysIndexedAs(unserved_, "")) keys.push_back(std::move(key));
    return keys;
  }

 private:
  template <typename T>
  absl::StatusOr<Next> Finish(const Context& ctx, const T& object, const char* failure,
                              const absl::Status& status) const {
    if (!status.ok() && !IsOvertaken(status) && !ctx.done()) {
      events_.Warning(ctx, object, failure, ToStd(status.message()));
    }
    return IsTerminal(status) ? Next::OnChange() : UnlessOvertaken(status);
  }

  // The binder then gives it to the claim. A class is for good, so no cache has the last word.
  absl::Status SupplyDefaultClass(const Context& ctx, const Pvc& claim) const {
    KEELSON_ASSIGN_OR_RETURN(SharedList<StorageClass> classes, inventory_.classes().cache().List());
    if (claim.spec().has_selector() || DefaultAmong(classes) != nullptr ||
        !inventory_.OfferFor(claim).empty()) {
      return absl::OkStatus();
    }
    KEELSON_ASSIGN_OR_RETURN(const bool coming, inventory_.IsOfferComing(ctx, claim));
    if (coming) return absl::OkStatus();
    KEELSON_ASSIGN_OR_RETURN(const auto stored, Api<StorageClass>(client_).List(ctx));
    const StorageClass standard = StandardClass();
    bool is_taken = false;
    for (const StorageClass& one : stored.items) {
      if (api::IsDefaultStorageClass(one.metadata())) return absl::OkStatus();
      is_taken = is_taken || one.metadata().name() == standard.metadata().name();
    }
    if (!is_taken) return inventory_.classes().Create(ctx, standard).status();
    return Terminal(absl::FailedPreconditionError(
        "the claim names no storage class, and none is the default: name one, or annotate one with "
        "storageclass.kubernetes.io/is-default-class=true"));
  }

  absl::Status Provision(const Context& ctx, const Pvc& claim) const {
    const auto storage_class = inventory_.classes().Find({"", ClassNameOf(claim)});
    const std::string* selected = EntryOf(claim.metadata().annotations(), kSelectedNode);
    if (ProvisionerAskedFor(claim) == nullptr || !HasProvisioner(storage_class.get()) ||
        (WaitsForConsumer(storage_class.get()) && selected == nullptr) ||
        inventory_.volumes().Find({"", ProvisionedName(claim)}) != nullptr) {
      return absl::OkStatus();
    }
    const std::string failed =
        Cat("failed to provision volume with StorageClass ", Quote(ClassNameOf(claim)), ": ");
    if (claim.spec().has_selector()) {
      return Terminal(absl::InvalidArgumentError(failed + "claim Selector is not supported"));
    }
    if (const absl::Status source = CheckSource(ctx, claim); !source.ok()) {
      return NotYet(Cat(failed, "its data source: ", source.message()));
    }
    if (selected == nullptr) return Make(ctx, claim, *storage_class, nullptr);
    const absl::StatusOr<core::v1::Node> node = Api<core::v1::Node>(client_).Get(ctx, *selected);
    if (node.ok()) return Make(ctx, claim, *storage_class, &node->metadata());
    if (!IsNotFound(node.status())) return node.status();
    // Which tells the scheduler to choose again.
    Pvc reopened = claim;
    reopened.mutable_metadata()->mutable_annotations()->erase(kSelectedNode);
    KEELSON_RETURN_IF_ERROR(inventory_.claims().Update(ctx, std::move(reopened)).status());
    return Terminal(absl::FailedPreconditionError(Cat(failed, node.status().message())));
  }

  // Nothing is copied, but no real provisioner does without the source.
  absl::Status CheckSource(const Context& ctx, const Pvc& claim) const {
    if (!claim.spec().has_data_source_ref()) return absl::OkStatus();
    const core::v1::TypedObjectReference& source = claim.spec().data_source_ref();
    KEELSON_ASSIGN_OR_RETURN(const Kind kind,
                             Discovery(client_).Find(ctx, {source.api_group(), "", source.kind()}));
    const ObjectApi api(client_, kind, kind.namespaced ? claim.metadata().namespace_() : "");
    return api.Get(ctx, source.name()).status();
  }

  absl::Status Make(const Context& ctx, const Pvc& claim, const StorageClass& storage_class,
                    const ObjectMeta* node) const {
    events_.Normal(ctx, claim, "Provisioning",
                   "External provisioner is provisioning volume for claim " +
                       Quote(KeyOf(claim.metadata()).ToString()));
    KEELSON_RETURN_IF_ERROR(
        inventory_.volumes().Create(ctx, ProvisionedVolume(claim, storage_class, node)).status());
    events_.Normal(ctx, claim, "ProvisioningSucceeded",
                   "Successfully provisioned volume " + ProvisionedName(claim));
    return absl::OkStatus();
  }

  absl::Status Expand(const Context& ctx, const Pvc& claim) const {
    if (!WantsExpansion(claim)) return absl::OkStatus();
    const auto storage_class = inventory_.classes().Find({"", ClassNameOf(claim)});
    const auto cached = inventory_.volumes().Find({"", claim.spec().volume_name()});
    if (!HasProvisioner(storage_class.get()) || !storage_class->allow_volume_expansion() ||
        cached == nullptr || !IsReservedFor(*cached, claim)) {
      return absl::OkStatus();
    }
    Pv volume = *cached;
    if (api::StorageIn(volume.spec().capacity()) <
        api::StorageIn(claim.spec().resources().requests())) {
      events_.Normal(ctx, claim, "Resizing",
                     "External resizer is resizing volume " + volume.metadata().name());
      KEELSON_ASSIGN_OR_RETURN(volume,
                               inventory_.volumes().Update(ctx, ExpandedVolume(volume, claim)));
    }
    KEELSON_RETURN_IF_ERROR(
        inventory_.claims().UpdateStatus(ctx, ExpandedClaim(claim, volume)).status());
    events_.Normal(ctx, claim, "VolumeResizeSuccessful", "Resize volume succeeded");
    return absl::OkStatus();
  }

  const Client client_;
  const VolumeInventory inventory_;
  const ObjectIndex unserved_;
  const EventRecorder events_;
};

}  // namespace
}  // namespace controllers

void AddSimulatedProvisioner(Manager& manager, const ControllerOptions& options) {
  using Provisioner = controllers::SimulatedProvisioner;
  const auto self = std::make_shared<Provisioner>(manager);
  manager.Add(
      Controller<controllers::Pvc>("provisioner", options,
                                   std::bind_front(&Provisioner::ReconcileClaim, self))
          .Watches<controllers::Pv>(std::bind_front(&Provisioner::ClaimsOfVolume, self))
          .Watches<controllers::StorageClass>(std::bind_front(&Provisioner::ClaimsOfClass, self)));
  manager.Add(Controller<controllers::Pv>("provisioner-volumes", options,
                                          std::bind_front(&Provisioner::ReconcileVolume, self)));
}

}  // namespace keelson
