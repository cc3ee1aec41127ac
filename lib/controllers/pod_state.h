// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "keelson/api/core/v1/pod.pb.h"

namespace keelson::controllers {

inline bool HasFinished(const core::v1::Pod& pod) {
  return pod.status().phase() == "Succeeded" || pod.status().phase() == "Failed";
}

}  // namespace keelson::controllers
