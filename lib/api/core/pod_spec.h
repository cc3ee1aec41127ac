// SPDX-License-Identifier: Apache-2.0
//
// The rules of a pod's spec, which every kind that holds a pod template shares.
#pragma once

#include <string>
#include <vector>

#include "api/rules/field.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/runtime/scheme.h"

namespace keelson::rules {

// The defaults of Pod and PodTemplate.
void AddPodDefaults(Scheme::Builder& builder);
// The defaults that no field declares, without those that only a Pod gets. Also drops the fields
// of features that Kubernetes has off by default.
void DefaultPodSpec(core::v1::PodSpec& spec);
// Rounds each amount up to a thousandth.
void DefaultResourceList(QuantityMap& resources);

// The labels, the annotations and the spec. `field` is the template itself.
void ValidatePodTemplate(const core::v1::PodTemplateSpec& pod, const Field& field);
// What holds for a Pod on every write: its spec, which is `field`, and the annotations that mean
// something on a pod.
void ValidatePodSpec(const core::v1::PodSpec& spec, const meta::v1::ObjectMeta& metadata,
                     const Field& field);
// For a new Pod: that its seccomp and AppArmor fields say what the older annotations do.
void ValidateProfilesAgree(const core::v1::PodSpec& spec, const StringMap& annotations,
                           const Field& field);
void ValidateNodeSelector(const core::v1::NodeSelector& selector, const Field& field);
void ValidateTolerations(const List<core::v1::Toleration>& tolerations, const Field& field);

// What the author of a valid pod or template should be told. `parent` is the path of what holds
// the spec and the metadata, and is empty for a Pod.
std::vector<std::string> WarnAboutPodSpec(const core::v1::PodSpec& spec,
                                          const meta::v1::ObjectMeta& metadata,
                                          const FieldPath& parent);

}  // namespace keelson::rules
