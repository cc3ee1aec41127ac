// SPDX-License-Identifier: Apache-2.0
#include <optional>
#include <string_view>

#include "base/strings.h"
#include "keelson/api/annotations.h"
#include "keelson/api/core/claim.h"
#include "keelson/api/core/v1/claim.pb.h"
#include "keelson/meta/time.h"
#include "keelson/server/resource.h"
#include "resources/core/core.h"
#include "resources/core/volumes/common.h"
#include "resources/core/volumes/volume_spec.h"
#include "resources/node_labels.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

using Pv = core::v1::PersistentVolume;

// A time that the writer gives for a new phase is kept.
void StampVolumePhase(core::v1::PersistentVolumeStatus& status,
                      const core::v1::PersistentVolumeStatus& old, const Clock& clock) {
  const bool given = !IsUnset(status.last_phase_transition_time());
  if (status.phase() != old.phase()) {
    if (!given || Equal(status.last_phase_transition_time(), old.last_phase_transition_time())) {
      *status.mutable_last_phase_transition_time() = MakeTime(clock.Now());
    }
  } else if (!given && old.has_last_phase_transition_time()) {
    *status.mutable_last_phase_transition_time() = old.last_phase_transition_time();
  }
}

void WarnOfPersistentVolume(const Pv& volume, const Pv*, const rest::Call& call) {
  const core::v1::PersistentVolumeSpec& spec = volume.spec();
  WarnOfClassAnnotation(volume.metadata(), call);
  if (spec.persistent_volume_reclaim_policy() == "Recycle") {
    call.Warn(
        "spec.persistentVolumeReclaimPolicy: The Recycle reclaim policy is deprecated; provision "
        "dynamically");
  }
  const auto& terms = spec.node_affinity().required().node_selector_terms();
  for (int i = 0; i < terms.size(); ++i) {
    const FieldPath path = FieldPath("spec.nodeAffinity.required.nodeSelectorTerms") / i;
    for (int j = 0; j < terms[i].match_expressions_size(); ++j) {
      WarnOfNodeExpression(terms[i].match_expressions(j).key(), path / "matchExpressions" / j,
                           call);
    }
  }
  const auto removed = [&](const char* name, bool used, int deprecated, int gone) {
    if (used)
      call.Warn(Cat("spec.", name, ": deprecated in v1.", deprecated, ", non-functional in v1.",
                    gone, "+"));
  };
  const core::v1::PersistentVolumeSource& source = spec.persistent_volume_source();
  removed("cephfs", source.has_cephfs(), 28, 31);
  removed("photonPersistentDisk", source.has_photon_persistent_disk(), 11, 16);
  removed("scaleIO", source.has_scale_io(), 16, 22);
  removed("storageOS", source.has_storageos(), 22, 25);
  removed("glusterfs", source.has_glusterfs(), 25, 26);
  removed("rbd", source.has_rbd(), 28, 31);
}

Value VolumeClaimCell(const Pv& volume) {
  if (!volume.spec().has_claim_ref()) return "";
  return Cat(volume.spec().claim_ref().namespace_(), "/", volume.spec().claim_ref().name());
}

Value VolumeClassCell(const Pv& volume) {
  const StringMap& annotations = volume.metadata().annotations();
  const auto annotated = annotations.find(api::kClassAnnotation);
  return annotated != annotations.end() ? annotated->second : volume.spec().storage_class_name();
}

Resource<Pv>::Columns VolumeTable() {
  return {
      NameColumn(),
      {{"Capacity"}, [](const Pv& v) { return api::StorageIn(v.spec().capacity()).ToString(); }},
      {{"Access Modes"}, [](const Pv& v) { return FormatAccessModes(v.spec().access_modes()); }},
      {{"Reclaim Policy"}, [](const Pv& v) { return v.spec().persistent_volume_reclaim_policy(); }},
      {{"Status"}, VolumePhaseCell<Pv>},
      {{"Claim"}, VolumeClaimCell},
      {{"StorageClass"}, VolumeClassCell},
      {{"VolumeAttributesClass"}, [](const Pv& v) { return FormatAttributesClass(v.spec()); }},
      {{"Reason"}, [](const Pv& v) { return v.status().reason(); }},
      AgeColumn(),
      {Wide("VolumeMode"), [](const Pv& v) { return v.spec().volume_mode(); }},
  };
}

}  // namespace

ResourceDefinition DefinePersistentVolumes(const std::shared_ptr<Clock>& clock) {
  const auto start = [clock](Pv& volume, const Pv* old) {
    if (old != nullptr) return;
    volume.mutable_status()->set_phase("Pending");
    StampVolumePhase(*volume.mutable_status(), {}, *clock);
  };
  const auto stamp = [clock](Pv& volume, const Pv* old) {
    StampVolumePhase(*volume.mutable_status(), old->status(), *clock);
  };
  return Resource<Pv>{
      .style = ResourceStyle::kBuiltin,
      .return_deleted = true,
      .write = {.prepare = start,
                .validate = ValidatePersistentVolume,
                .warn = WarnOfPersistentVolume},
      .status = {.prepare = stamp},
      .table = VolumeTable(),
  };
}

absl::Status AddPersistentVolumes(Catalog& catalog) {
  return catalog.Add(DefinePersistentVolumes(catalog.assembly().api.clock));
}

}  // namespace keelson::resources
