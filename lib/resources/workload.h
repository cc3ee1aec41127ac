// SPDX-License-Identifier: Apache-2.0
//
// What the resources that run pods from a template have in common.
#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "base/strings.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/server/resource.h"
#include "resources/catalog.h"
#include "resources/cells.h"
#include "resources/core/pod/spec.h"
#include "resources/vocabulary.h"

namespace keelson::resources {

absl::Status AddReplicationControllers(Catalog& catalog);
absl::Status AddDeployments(Catalog& catalog);
absl::Status AddReplicaSets(Catalog& catalog);
absl::Status AddStatefulSets(Catalog& catalog);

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

// Adds the resource and its `scale`, whose selector is the text that `selector` gives.
absl::Status AddScalable(Catalog& catalog, ResourceDefinition definition,
                         absl::StatusOr<std::string> (*selector)(const Object&));

template <typename T>
absl::StatusOr<std::string> SelectorText(const Object& object) {
  const auto selector = LabelSelector::From(object.As<T>().spec().selector());
  if (!selector.ok()) return selector.status();
  return selector->ToString();
}

template <typename T>
void DropDisabledPodFields(T& object, const T* old) {
  if (!object.spec().has_template_()) return;
  DropDisabledFields(*object.mutable_spec()->mutable_template_()->mutable_spec(),
                     old != nullptr ? &old->spec().template_().spec() : nullptr);
}

// Of a name that is no DNS label, though it is used in `use`.
void WarnOfHostName(const ObjectMeta& metadata, std::string_view use, const rest::Call& call);
// Of a name that the pods' host names cannot hold.
void WarnOfWorkloadName(const ObjectMeta& metadata, const rest::Call& call);
// Of a new object's template, or that of one whose generation rises.
void WarnOfTemplate(const core::v1::PodTemplateSpec& pod, const FieldPath& path,
                    const rest::Call& call);

template <typename T>
void WarnOfPods(const T& object, const T* old, const rest::Call& call) {
  if (old != nullptr && old->metadata().generation() == object.metadata().generation()) return;
  WarnOfTemplate(object.spec().template_(), "spec.template", call);
}

template <typename T>
void WarnOfNameAndPods(const T& object, const T* old, const rest::Call& call) {
  if (old == nullptr) WarnOfWorkloadName(object.metadata(), call);
  WarnOfPods(object, old, call);
}

std::string JoinContainerNames(const core::v1::PodTemplateSpec& pod);
std::string JoinImages(const core::v1::PodTemplateSpec& pod);

// Cells.
template <typename T>
Value ContainersCell(const T& object) {
  return JoinContainerNames(object.spec().template_());
}
template <typename T>
Value ImagesCell(const T& object) {
  return JoinImages(object.spec().template_());
}
template <typename T>
Value SelectorCell(const T& object) {
  return FormatSelector(object.spec().selector());
}
template <typename T>
Value ReadyCell(const T& object) {
  return Cat(object.status().ready_replicas(), "/", object.spec().replicas());
}

// Of a ReplicaSet or a ReplicationController.
template <typename T>
typename Resource<T>::Columns ReplicaTable(Value (*selector)(const T&)) {
  return {
      NameColumn(),
      {{"Desired", "integer"}, [](const T& set) { return set.spec().replicas(); }},
      {{"Current", "integer"}, [](const T& set) { return set.status().replicas(); }},
      {{"Ready", "integer"}, [](const T& set) { return set.status().ready_replicas(); }},
      AgeColumn(),
      {Wide("Containers"), ContainersCell<T>},
      {Wide("Images"), ImagesCell<T>},
      {Wide("Selector"), selector},
  };
}

// Drops a status field whose feature is off in Kubernetes 1.34, unless it is already in use.
template <typename T>
void DropTerminatingReplicas(T& object, const T* old) {
  if (!old->status().has_terminating_replicas()) {
    object.mutable_status()->clear_terminating_replicas();
  }
}

}  // namespace keelson::resources
