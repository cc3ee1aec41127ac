// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "keelson/api/admissionregistration/v1/types.pb.h"
#include "keelson/rules/field.h"

namespace keelson::admission {

// A webhook's rule, or what a policy's has beside its `resourceNames`.
void ValidateRuleWithOperations(const admissionregistration::v1::RuleWithOperations& rule,
                                const rules::Field& field);

}  // namespace keelson::admission
