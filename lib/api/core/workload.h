// SPDX-License-Identifier: Apache-2.0
//
// What the kinds that run pods from a template have in common.
#pragma once

#include <cstdint>

#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/rules/field.h"

namespace keelson::rules {

// That `selector` selects the template's own labels; a null one selects nothing. Returns false,
// with no error, if the selector is malformed.
bool ValidateSelected(const meta::v1::LabelSelector* selector, const core::v1::PodTemplateSpec& pod,
                      const Field& spec);
// A selector that is there must narrow the choice of pods.
void ValidateNotEmpty(const meta::v1::LabelSelector* selector, std::string_view noun,
                      const Field& field);
// That the template's pods run until they are deleted.
void ValidateLongRunning(const core::v1::PodTemplateSpec& pod, std::string_view kind,
                         const Field& spec);
// For a Deployment or a ReplicaSet: all of the above and the template itself, which a malformed
// selector leaves unchecked.
void ValidateReplicatedPods(const meta::v1::LabelSelector* selector,
                            const core::v1::PodTemplateSpec& pod,
                            const core::v1::PodTemplateSpec* old, const Field& spec);

// A count of pods in a status that is part of another count.
void ValidatePartOf(std::int32_t part, std::int32_t whole, std::string_view whole_name,
                    const Field& field);

// The selector of a spec, or null.
template <typename Spec>
const meta::v1::LabelSelector* SelectorOf(const Spec& spec) {
  return spec.has_selector() ? &spec.selector() : nullptr;
}

// The template of a stored workload, or null.
template <typename T>
const core::v1::PodTemplateSpec* StoredTemplate(const T* old) {
  return old != nullptr ? &old->spec().template_() : nullptr;
}

// The counts that every status with `replicas` has.
template <typename Status>
void ValidateReplicaCounts(const Status& status, const Field& field,
                           std::string_view ready_name = "readyReplicas") {
  const std::int32_t all = status.replicas();
  ValidatePartOf(status.ready_replicas(), all, "status.replicas", field / "readyReplicas");
  const Field available = field / "availableReplicas";
  ValidatePartOf(status.available_replicas(), all, "status.replicas", available);
  ValidatePartOf(status.available_replicas(), status.ready_replicas(), ready_name, available);
}

// The status of a ReplicaSet or a ReplicationController.
template <typename T>
void ValidateReplicaSetStatus(const T& set, const T* /*old*/, const Field& root) {
  ValidateReplicaCounts(set.status(), root / "status");
  ValidatePartOf(set.status().fully_labeled_replicas(), set.status().replicas(), "status.replicas",
                 root / "status" / "fullyLabeledReplicas");
}

template <typename Status>
void ValidateCollisionCount(const Status& status, const Status& old, const Field& field) {
  if (old.has_collision_count() &&
      (!status.has_collision_count() || status.collision_count() < old.collision_count())) {
    (field / "collisionCount").Invalid(status.collision_count(), "cannot be decremented");
  }
}

// Whether a count or a percentage is zero, as a malformed one is taken to be.
bool IsZeroCount(const meta::v1::IntOrString& value);

}  // namespace keelson::rules
