// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "keelson/api/admissionregistration/v1/types.pb.h"

namespace keelson::admission {

using StoredPolicy = admissionregistration::v1::ValidatingAdmissionPolicy;
using StoredBinding = admissionregistration::v1::ValidatingAdmissionPolicyBinding;
using PolicySpec = admissionregistration::v1::ValidatingAdmissionPolicySpec;

}  // namespace keelson::admission
