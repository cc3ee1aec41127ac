// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

#include "absl/strings/str_cat.h"
#include "controllers/workloads/rig.h"
#include "keelson/api/core/v1/claim.pb.h"
#include "keelson/api/core/v1/node.pb.h"
#include "keelson/api/core/v1/persistent_volume.pb.h"
#include "keelson/api/storage/v1/types.pb.h"

namespace keelson::test {

// A Rig with short ways to write pods, claims, volumes and classes. The pieces are YAML.
class PlacingRig : public Rig {
 public:
  using Rig::Rig;

  void AddPod(const std::string& name, const std::string& labels, const std::string& spec) const {
    Add<core::v1::Pod>(absl::StrCat("{metadata: {name: ", name, ", labels: {", labels,
                                    "}}, spec: {containers: [{name: c, image: i}], ", spec, "}}"));
  }
  void AddUser(const std::string& name, const std::string& claim,
               const std::string& spec = "") const {
    AddPod(name, "",
           "volumes: [{name: v, persistentVolumeClaim: {claimName: " + claim + "}}], " + spec);
  }
  void AddClaim(const std::string& name, const std::string& spec, const std::string& size = "1Gi",
                const std::string& modes = "ReadWriteOnce") const {
    Add<core::v1::PersistentVolumeClaim>(
        absl::StrCat("{metadata: {name: ", name, "}, spec: {accessModes: [", modes,
                     "], resources: {requests: {storage: ", size, "}}, ", spec, "}}"));
  }
  void AddVolume(const std::string& name, const std::string& spec = "",
                 const std::string& size = "1Gi",
                 const std::string& modes = "ReadWriteOnce") const {
    Add<core::v1::PersistentVolume>(absl::StrCat(
        "{metadata: {name: ", name, ", labels: {name: ", name, "}}, spec: {accessModes: [", modes,
        "], capacity: {storage: ", size, "}, hostPath: {path: /srv}, ", spec, "}}"));
  }
  void AddClass(const std::string& name, const std::string& fields = "",
                const std::string& provisioner = "disk.example.com") const {
    Add<storage::v1::StorageClass>(absl::StrCat(
        "{metadata: {name: ", name, "}, provisioner: ", provisioner, ", ", fields, "}"));
  }
  void Label(const std::string& node, const std::string& labels) const {
    Patch<core::v1::Node>(node, "{metadata: {labels: {" + labels + "}}}");
  }
  void Kill(const std::string& pod) const {
    Remove<core::v1::Pod>(pod, {.grace_period = absl::ZeroDuration()});
  }

  // Its node, or else why it has none.
  std::string Place(const std::string& name) const {
    const auto pod = Get<core::v1::Pod>(name);
    const auto* scheduled = FindCondition(pod.status().conditions(), "PodScheduled");
    return !pod.spec().node_name().empty() ? pod.spec().node_name()
           : scheduled != nullptr          ? scheduled->message()
                                           : "";
  }
  // Its phase, and its volume if it names one.
  std::string ClaimState(const std::string& name) const {
    const auto claim = Get<core::v1::PersistentVolumeClaim>(name);
    const std::string& volume = claim.spec().volume_name();
    return claim.status().phase() + (volume.empty() ? "" : " " + volume);
  }
  std::string VolumePhase(const std::string& name) const {
    return Get<core::v1::PersistentVolume>(name).status().phase();
  }
  core::v1::PersistentVolume VolumeOf(const std::string& claim) const {
    return Get<core::v1::PersistentVolume>(
        Get<core::v1::PersistentVolumeClaim>(claim).spec().volume_name());
  }
};

}  // namespace keelson::test
