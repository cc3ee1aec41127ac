// SPDX-License-Identifier: Apache-2.0
//
// The rules of a pod's spec, which every kind that holds a pod template shares.
#pragma once

#include <string>
#include <vector>

#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/runtime/scheme.h"
#include "resources/vocabulary.h"

namespace keelson::resources {

// Drops the fields of each feature that Kubernetes has off by default, unless `old` uses it.
void DropDisabledFields(core::v1::PodSpec& spec, const core::v1::PodSpec* old);

// The labels, the annotations and the spec. `field` is the template itself. `old` is the stored one
// or null, and excuses what excuses.h lists.
void ValidatePodTemplate(const core::v1::PodTemplateSpec& pod, const core::v1::PodTemplateSpec* old,
                         const Field& field);
// Likewise, without the spec.
void ValidatePodTemplateMetadata(const core::v1::PodTemplateSpec& pod,
                                 const core::v1::PodTemplateSpec* old, const Field& field);
// What holds for a Pod on every write: its spec, which is `field`, and the annotations that mean
// something on a pod.
void ValidatePodSpec(const core::v1::Pod& pod, const core::v1::Pod* old, const Field& field);
// For a new Pod: that its seccomp and AppArmor fields say what the older annotations do.
void ValidateProfilesAgree(const core::v1::PodSpec& spec, const StringMap& annotations,
                           const Field& field);
// `any_values` passes over the values in its expressions. An update may, if the stored selector
// HasBadNodeValue: older servers did not check them.
void ValidateNodeSelector(const core::v1::NodeSelector& selector, const Field& field,
                          bool any_values = false);
bool HasBadNodeValue(const core::v1::NodeSelector& selector);
void ValidateTolerations(const List<core::v1::Toleration>& tolerations, const Field& field);

// Of an amount of memory or storage that is no whole number.
std::string FractionalBytesWarning(const meta::v1::Quantity& amount);
// What the author of a valid pod or template should be told. `parent` is the path of what holds
// the spec and the metadata, and is empty for a Pod.
std::vector<std::string> WarnAboutPodSpec(const core::v1::PodSpec& spec,
                                          const meta::v1::ObjectMeta& metadata,
                                          const FieldPath& parent);

}  // namespace keelson::resources
