// SPDX-License-Identifier: Apache-2.0
#include "controllers/volumes/provision_plan.h"

#include <utility>

namespace keelson::controllers {
namespace {

// By its label where it has one, since that is all of a node that Kubernetes shows a volume.
core::v1::NodeSelector OnlyThatNode(const ObjectMeta& node) {
  constexpr char kHostname[] = "kubernetes.io/hostname";
  const std::string* hostname = EntryOf(node.labels(), kHostname);
  core::v1::NodeSelector selector;
  core::v1::NodeSelectorTerm& term = *selector.add_node_selector_terms();
  core::v1::NodeSelectorRequirement& rule =
      hostname != nullptr ? *term.add_match_expressions() : *term.add_match_fields();
  rule.set_key(hostname != nullptr ? kHostname : "metadata.name");
  rule.set_operator_("In");
  rule.add_values(hostname != nullptr ? *hostname : node.name());
  return selector;
}

}  // namespace

StorageClass StandardClass() {
  StorageClass standard;
  standard.mutable_metadata()->set_name("standard");
  Annotate(standard, "storageclass.kubernetes.io/is-default-class", "true");
  standard.set_provisioner(kSimulatedDriver);
  standard.set_allow_volume_expansion(true);
  return standard;
}

const std::string* ProvisionerAskedFor(const Pvc& claim) {
  const StringMap& annotations = claim.metadata().annotations();
  const std::string* asked = EntryOf(annotations, kStorageProvisioner);
  return asked != nullptr ? asked : EntryOf(annotations, kBetaStorageProvisioner);
}

std::string ProvisionedName(const Pvc& claim) { return "pvc-" + claim.metadata().uid(); }

Pv ProvisionedVolume(const Pvc& claim, const StorageClass& storage_class, const ObjectMeta* node) {
  Pv volume = ExpandedVolume({}, claim);
  volume.mutable_metadata()->set_name(ProvisionedName(claim));
  Annotate(volume, kProvisionedBy, *ProvisionerAskedFor(claim));
  PointAtClaim(volume, claim);
  core::v1::PersistentVolumeSpec& spec = *volume.mutable_spec();
  spec.set_storage_class_name(storage_class.metadata().name());
  spec.set_persistent_volume_reclaim_policy(storage_class.reclaim_policy());
  *spec.mutable_mount_options() = storage_class.mount_options();
  *spec.mutable_access_modes() = claim.spec().access_modes();
  spec.set_volume_mode(claim.spec().volume_mode());
  if (!claim.spec().volume_attributes_class_name().empty()) {
    spec.set_volume_attributes_class_name(claim.spec().volume_attributes_class_name());
  }
  core::v1::CSIPersistentVolumeSource& csi =
      *spec.mutable_persistent_volume_source()->mutable_csi();
  csi.set_driver(kSimulatedDriver);
  csi.set_volume_handle(volume.metadata().name());
  core::v1::NodeSelector nodes =
      node != nullptr ? OnlyThatNode(*node) : AllowedNodes(storage_class);
  if (!nodes.node_selector_terms().empty()) {
    *spec.mutable_node_affinity()->mutable_required() = std::move(nodes);
  }
  return volume;
}

bool IsSpentVolume(const Pv& volume) {
  return volume.spec().persistent_volume_source().csi().driver() == kSimulatedDriver &&
         volume.spec().persistent_volume_reclaim_policy() == "Delete" &&
         volume.status().phase() == "Released" && !volume.spec().claim_ref().uid().empty() &&
         !volume.metadata().has_deletion_timestamp();
}

bool WantsExpansion(const Pvc& claim) {
  return claim.status().phase() == "Bound" && api::StorageIn(claim.spec().resources().requests()) >
                                                  api::StorageIn(claim.status().capacity());
}

Pv ExpandedVolume(Pv volume, const Pvc& claim) {
  (*volume.mutable_spec()->mutable_capacity())["storage"] =
      api::StorageIn(claim.spec().resources().requests()).ToMessage();
  return volume;
}

Pvc ExpandedClaim(Pvc claim, const Pv& volume) {
  core::v1::PersistentVolumeClaimStatus& status = *claim.mutable_status();
  (*status.mutable_capacity())["storage"] = api::StorageIn(volume.spec().capacity()).ToMessage();
  (*status.mutable_allocated_resources())["storage"] =
      api::StorageIn(claim.spec().resources().requests()).ToMessage();
  return claim;
}

}  // namespace keelson::controllers
