// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "keelson/api/core/v1/quota.pb.h"
#include "keelson/rules/field.h"

namespace keelson::rules {

void DefaultQuota(core::v1::ResourceQuota& quota);
void ValidateQuota(const core::v1::ResourceQuota& quota, const core::v1::ResourceQuota* old,
                   const Field& root);
void ValidateQuotaStatus(const core::v1::ResourceQuota& quota, const core::v1::ResourceQuota* old,
                         const Field& root);

}  // namespace keelson::rules
