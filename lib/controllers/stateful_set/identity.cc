// SPDX-License-Identifier: Apache-2.0
#include "controllers/stateful_set/identity.h"

#include <charconv>

#include "base/strings.h"
#include "controllers/common/pods.h"
#include "controllers/revisions/revision_plan.h"
#include "keelson/runtime/kind.h"

namespace keelson::controllers {
namespace {

constexpr char kStatefulPodNameLabel[] = "statefulset.kubernetes.io/pod-name";

// Null when there is none.
const core::v1::Volume* VolumeNamed(const google::protobuf::RepeatedPtrField<core::v1::Volume>& all,
                                    const std::string& name) {
  for (const core::v1::Volume& volume : all) {
    if (volume.name() == name) return &volume;
  }
  return nullptr;
}

bool HasStatefulVolumes(const apps::v1::StatefulSet& set, const core::v1::Pod& pod) {
  for (const auto& pattern : set.spec().volume_claim_templates()) {
    const std::string& name = pattern.metadata().name();
    const core::v1::Volume* volume = VolumeNamed(pod.spec().volumes(), name);
    if (volume == nullptr || volume->volume_source().persistent_volume_claim().claim_name() !=
                                 Cat(name, "-", pod.metadata().name())) {
      return false;
    }
  }
  return true;
}

// The claims come first, and take the place of the volumes of their names.
void GiveStatefulVolumes(const apps::v1::StatefulSet& set, core::v1::Pod& pod) {
  google::protobuf::RepeatedPtrField<core::v1::Volume> volumes;
  for (const auto& pattern : set.spec().volume_claim_templates()) {
    const std::string& name = pattern.metadata().name();
    if (VolumeNamed(volumes, name) != nullptr) continue;
    core::v1::Volume& volume = *volumes.Add();
    volume.set_name(name);
    volume.mutable_volume_source()->mutable_persistent_volume_claim()->set_claim_name(
        Cat(name, "-", pod.metadata().name()));
  }
  for (const core::v1::Volume& volume : pod.spec().volumes()) {
    if (VolumeNamed(volumes, volume.name()) == nullptr) *volumes.Add() = volume;
  }
  *pod.mutable_spec()->mutable_volumes() = std::move(volumes);
}

}  // namespace

std::optional<OrdinalName> SplitOrdinal(std::string_view name) {
  const std::size_t dash = name.rfind('-');
  if (dash == std::string_view::npos) return std::nullopt;
  const std::string_view digits = name.substr(dash + 1);
  OrdinalName split{.stem = name.substr(0, dash)};
  const auto [end, error] =
      std::from_chars(digits.data(), digits.data() + digits.size(), split.ordinal);
  const bool whole = error == std::errc() && end == digits.data() + digits.size();
  if (!whole || (digits.size() > 1 && digits.front() == '0')) return std::nullopt;
  return split;
}

std::optional<std::int64_t> OrdinalIn(const apps::v1::StatefulSet& set, const core::v1::Pod& pod) {
  const std::optional<OrdinalName> split = SplitOrdinal(pod.metadata().name());
  if (!split || split->stem != set.metadata().name()) return std::nullopt;
  return split->ordinal;
}

bool WantsOrdinal(const apps::v1::StatefulSet& set, std::int64_t ordinal) {
  const std::int64_t index = ordinal - set.spec().ordinals().start();
  return index >= 0 && index < set.spec().replicas();
}

std::string StatefulPodName(const apps::v1::StatefulSet& set, std::int64_t ordinal) {
  return Cat(set.metadata().name(), "-", ordinal);
}

core::v1::Pod MakeStatefulPod(const apps::v1::StatefulSet& set, std::int64_t ordinal,
                              const core::v1::PodTemplateSpec& pattern,
                              const std::string& revision) {
  core::v1::Pod pod = PodFromTemplate(pattern, KindOf<apps::v1::StatefulSet>().gvk, set.metadata());
  pod.mutable_metadata()->set_name(StatefulPodName(set, ordinal));
  pod.mutable_spec()->set_hostname(pod.metadata().name());
  pod.mutable_spec()->set_subdomain(set.spec().service_name());
  (*pod.mutable_metadata()->mutable_labels())[kRevisionLabel] = revision;
  GiveIdentity(set, ordinal, pod);
  return pod;
}

bool HasIdentity(const apps::v1::StatefulSet& set, const core::v1::Pod& pod) {
  return LabelOf(pod.metadata(), kStatefulPodNameLabel) == pod.metadata().name() &&
         HasStatefulVolumes(set, pod);
}

void GiveIdentity(const apps::v1::StatefulSet& set, std::int64_t ordinal, core::v1::Pod& pod) {
  StringMap& labels = *pod.mutable_metadata()->mutable_labels();
  labels[kStatefulPodNameLabel] = pod.metadata().name();
  labels["apps.kubernetes.io/pod-index"] = Cat(ordinal);
  if (!HasStatefulVolumes(set, pod)) GiveStatefulVolumes(set, pod);
}

ObjectKey StatefulClaimKey(const apps::v1::StatefulSet& set,
                           const core::v1::PersistentVolumeClaim& pattern, std::int64_t ordinal) {
  return {set.metadata().namespace_(),
          Cat(pattern.metadata().name(), "-", StatefulPodName(set, ordinal))};
}

core::v1::PersistentVolumeClaim MakeStatefulClaim(const apps::v1::StatefulSet& set,
                                                  const core::v1::PersistentVolumeClaim& pattern,
                                                  std::int64_t ordinal) {
  const ObjectKey key = StatefulClaimKey(set, pattern, ordinal);
  core::v1::PersistentVolumeClaim claim = pattern;
  ObjectMeta& metadata = *claim.mutable_metadata();
  metadata.set_namespace_(key.namespace_);
  metadata.set_name(key.name);
  for (const auto& label : set.spec().selector().match_labels()) {
    (*metadata.mutable_labels())[label.first] = label.second;
  }
  return claim;
}

}  // namespace keelson::controllers
