// SPDX-License-Identifier: Apache-2.0
//
// The rules that hold for a Pod, and not for a template of one.
#pragma once

#include <string_view>

#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/rules/field.h"

namespace keelson::rules {

inline constexpr std::string_view kAppArmorAnnotationPrefix =
    "container.apparmor.security.beta.kubernetes.io/";

inline bool HasFinished(const core::v1::Pod& pod) {
  return pod.status().phase() == "Succeeded" || pod.status().phase() == "Failed";
}
// Whether the pod has that condition, with the status "True".
bool HasCondition(const core::v1::Pod& pod, std::string_view type);
// "Guaranteed", "Burstable" or "BestEffort".
const char* QosClass(const core::v1::PodSpec& spec);

// A write to the pod itself, and to each of its subresources. Only the first can be a creation.
void ValidatePod(const core::v1::Pod& pod, const core::v1::Pod* old, const Field& root);
void ValidatePodStatus(const core::v1::Pod& pod, const core::v1::Pod* old, const Field& root);
void ValidatePodResize(const core::v1::Pod& pod, const core::v1::Pod* old, const Field& root);
void ValidatePodDebugging(const core::v1::Pod& pod, const core::v1::Pod* old, const Field& root);

// Refuses a change to an annotation that is fixed for the life of a pod.
void ValidateFixedAnnotations(const core::v1::Pod& pod, const core::v1::Pod& old,
                              const Field& root);

}  // namespace keelson::rules
