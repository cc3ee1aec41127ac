// SPDX-License-Identifier: Apache-2.0
//
// The rules of a pod's spec, which every kind that holds a pod template shares.
#pragma once

#include "api/rules/field.h"
#include "keelson/api/core/v1/pod.pb.h"

namespace keelson::rules {

// The defaults that no field declares, without those that only a Pod gets.
void DefaultPodSpec(core::v1::PodSpec& spec);
// Rounds each amount up to a thousandth.
void DefaultResourceList(QuantityMap& resources);

// The labels, the annotations and the spec. `field` is the template itself.
void ValidatePodTemplate(const core::v1::PodTemplateSpec& pod, const Field& field);
void ValidateNodeSelector(const core::v1::NodeSelector& selector, const Field& field);
void ValidateTolerations(const List<core::v1::Toleration>& tolerations, const Field& field);

}  // namespace keelson::rules
