// SPDX-License-Identifier: Apache-2.0
#include "controllers/common/pods.h"

#include "keelson/controller/conditions.h"
#include "keelson/controller/owner.h"
#include "keelson/meta/time.h"

namespace keelson::controllers {

absl::Time AvailableAt(const core::v1::Pod& pod, std::int32_t min_ready_seconds) {
  const auto* ready = FindCondition(pod.status().conditions(), "Ready");
  if (ready == nullptr || ready->status() != "True") return absl::InfiniteFuture();
  if (min_ready_seconds == 0) return absl::InfinitePast();
  if (IsUnset(ready->last_transition_time())) return absl::InfiniteFuture();
  return ToTime(ready->last_transition_time()) + absl::Seconds(min_ready_seconds);
}

core::v1::Pod PodFromTemplate(const core::v1::PodTemplateSpec& pattern,
                              const GroupVersionKind& owner_kind, const ObjectMeta& owner) {
  core::v1::Pod pod;
  ObjectMeta& metadata = *pod.mutable_metadata();
  metadata.set_namespace_(owner.namespace_());
  // The server keeps less than this of a prefix, and refuses one that is too long for a name.
  metadata.set_generate_name(owner.name().substr(0, 200) + "-");
  *metadata.mutable_labels() = pattern.metadata().labels();
  *metadata.mutable_annotations() = pattern.metadata().annotations();
  *metadata.mutable_finalizers() = pattern.metadata().finalizers();
  // It fails only for an owner with no uid, which no server sends.
  internal::AddOwner(owner_kind, owner, {.controller = true}, metadata).IgnoreError();
  *pod.mutable_spec() = pattern.spec();
  return pod;
}

}  // namespace keelson::controllers
