// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "admission/policy/kinds.h"
#include "keelson/rules/field.h"

namespace keelson::admission {

// These two pass a spec that is as it was stored, so that an invalid one can lose its finalizers.
void ValidateAdmissionPolicy(const StoredPolicy& policy, const StoredPolicy* old,
                             const rules::Field& root);
void ValidatePolicyBinding(const StoredBinding& binding, const StoredBinding* old,
                           const rules::Field& root);

void ValidateAdmissionPolicyStatus(const StoredPolicy& policy, const StoredPolicy* old,
                                   const rules::Field& root);

}  // namespace keelson::admission
