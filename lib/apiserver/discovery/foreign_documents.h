// SPDX-License-Identifier: Apache-2.0
//
// What another server says of its version, made fit to stand in documents that cover every group.
// However malformed it is, clients can still read the rest.
#pragma once

#include "keelson/apiserver/aggregation.h"
#include "keelson/base/value.h"

namespace keelson::apiserver {

// Its entry in aggregated discovery.
Value ForeignAggregatedVersion(const Registration& registration);

// Adds its paths to `document`, and the definitions that they need whose names are still free.
void AddForeignOpenApiV2(const Registration& registration, Value& document);

}  // namespace keelson::apiserver
