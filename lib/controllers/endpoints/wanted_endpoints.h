// SPDX-License-Identifier: Apache-2.0
//
// The objects that a Service and its pods call for. No I/O.
#pragma once

#include <vector>

#include "controllers/endpoints/service_members.h"
#include "keelson/service/subsets.h"

namespace keelson::controllers {

inline constexpr char kOverCapacityAnnotation[] = "endpoints.kubernetes.io/over-capacity";

// With its name and labels, and the annotation above if it had to be cut to 1,000 addresses.
core::v1::Endpoints WantedEndpoints(const ServiceMembers::Selection& selection);

// One slice, of any size, for each IP family and set of ports. A family with no endpoint gets an
// empty one, which tells readers that the Service has been looked at.
std::vector<discovery::v1::EndpointSlice> WantedSlices(const ServiceMembers::Selection& selection,
                                                       const Cache<core::v1::Node>& nodes);

}  // namespace keelson::controllers
