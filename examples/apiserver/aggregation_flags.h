// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "absl/status/statusor.h"
#include "keelson/resources/builtin.h"

// From --client-ca-file, --proxy-client-* and --requestheader-*.
absl::StatusOr<keelson::AggregationOptions> AggregationOptionsFromFlags();
