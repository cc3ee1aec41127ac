// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <vector>

#include "keelson/api/discovery/v1/types.pb.h"
#include "keelson/controller/cache.h"

namespace keelson::controllers {

struct SlicePlan {
  // A new slice has no name.
  std::vector<discovery::v1::EndpointSlice> write;
  // To be done last, so that an endpoint that moves from one of these is never missing.
  SharedList<discovery::v1::EndpointSlice> remove;
};

// How to get from `existing` to the slices of WantedSlices, cut to `limit` endpoints each, with few
// writes: every one goes to all watchers. An endpoint stays in its slice while its ports do.
SlicePlan PlanSlices(const std::vector<discovery::v1::EndpointSlice>& wanted,
                     const SharedList<discovery::v1::EndpointSlice>& existing, int limit);

}  // namespace keelson::controllers
