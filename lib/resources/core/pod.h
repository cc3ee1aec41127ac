// SPDX-License-Identifier: Apache-2.0
//
// What the files that make up the Pod resource share.
#pragma once

#include <string>

#include "absl/time/time.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/server/resource.h"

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

}  // namespace keelson::resources
