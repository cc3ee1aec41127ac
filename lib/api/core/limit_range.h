// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "keelson/api/core/v1/quota.pb.h"
#include "keelson/rules/field.h"

namespace keelson::rules {

void DefaultLimitRange(core::v1::LimitRange& range);
void ValidateLimitRange(const core::v1::LimitRange& range, const core::v1::LimitRange* old,
                        const Field& root);

}  // namespace keelson::rules
