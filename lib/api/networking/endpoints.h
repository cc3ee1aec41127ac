// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "api/rules/field.h"
#include "keelson/api/core/v1/endpoints.pb.h"
#include "keelson/api/discovery/v1/types.pb.h"

namespace keelson::rules {

void ValidateEndpoints(const core::v1::Endpoints& endpoints, bool allow_loopback,
                       const Field& root);
void ValidateEndpointSlice(const discovery::v1::EndpointSlice& slice,
                           const discovery::v1::EndpointSlice* old, bool allow_loopback,
                           const Field& root);

}  // namespace keelson::rules
