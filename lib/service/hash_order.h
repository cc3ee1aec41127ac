// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "keelson/service/subsets.h"

namespace keelson::service {

// Sorts each subset's ports, and then the subsets, by the MD5 of the text that Kubernetes dumps
// them to.
void SortByHash(EndpointSubsets& subsets);

}  // namespace keelson::service
