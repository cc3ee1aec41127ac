// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "keelson/api/core/v1/endpoints.pb.h"
#include "keelson/api/discovery/v1/types.pb.h"
#include "keelson/rules/field.h"

namespace keelson::rules {

// In both, addresses that an update leaves alone are not judged again.
void ValidateEndpoints(const core::v1::Endpoints& endpoints, const core::v1::Endpoints* old,
                       bool allow_loopback, const Field& root);
void ValidateEndpointSlice(const discovery::v1::EndpointSlice& slice,
                           const discovery::v1::EndpointSlice* old, bool allow_loopback,
                           const Field& root);

}  // namespace keelson::rules
