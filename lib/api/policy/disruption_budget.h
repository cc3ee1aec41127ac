// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "keelson/api/policy/v1/types.pb.h"
#include "keelson/rules/field.h"

namespace keelson::rules {

void ValidateDisruptionBudget(const policy::v1::PodDisruptionBudget& budget,
                              const policy::v1::PodDisruptionBudget* old, const Field& root);
void ValidateDisruptionBudgetStatus(const policy::v1::PodDisruptionBudget& budget,
                                    const policy::v1::PodDisruptionBudget* old, const Field& root);

}  // namespace keelson::rules
