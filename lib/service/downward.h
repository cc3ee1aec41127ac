// SPDX-License-Identifier: Apache-2.0
//
// What a container may read about its own pod.
#pragma once

#include "keelson/service/environment.h"

namespace keelson::service {

absl::StatusOr<std::string> PodFieldValue(const core::v1::Pod& pod, std::string_view path);

// In units of the selector's divisor, rounded up.
absl::StatusOr<std::string> ResourceValue(const core::v1::Pod& pod,
                                          const core::v1::Container& container,
                                          const core::v1::ResourceFieldSelector& selector,
                                          const std::map<std::string, Quantity>& allocatable);

}  // namespace keelson::service
