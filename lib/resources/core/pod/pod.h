// SPDX-License-Identifier: Apache-2.0
//
// What the files that make up the Pod resource share.
#pragma once

#include <string>

#include "absl/time/time.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/server/resource.h"
#include "resources/vocabulary.h"

namespace keelson::resources {

struct PodConditionChange {
  std::string type;
  std::string status;
  std::string reason;
  std::string message;
};
// Adds or replaces a condition. Its transition time moves only if its status does.
void SetPodCondition(const PodConditionChange& change, absl::Time now, core::v1::Pod& pod);

// Resets the status, and writes into the spec what the labels and annotations imply.
void PrepareNewPod(absl::Time now, core::v1::Pod& pod);

Resource<core::v1::Pod>::Columns PodTable();

// A write to the pod itself, and to each of its subresources. Only the first can be a creation.
void ValidatePod(const core::v1::Pod& pod, const core::v1::Pod* old, const Field& root);
void ValidatePodStatus(const core::v1::Pod& pod, const core::v1::Pod* old, const Field& root);
void ValidatePodResize(const core::v1::Pod& pod, const core::v1::Pod* old, const Field& root);
void ValidatePodDebugging(const core::v1::Pod& pod, const core::v1::Pod* old, const Field& root);

// Refuses a change to an annotation that is fixed for the life of a pod.
void ValidateFixedAnnotations(const core::v1::Pod& pod, const core::v1::Pod& old,
                              const Field& root);

}  // namespace keelson::resources
