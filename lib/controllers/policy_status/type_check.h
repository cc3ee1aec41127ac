// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <map>

#include "keelson/api/admissionregistration/v1/types.pb.h"
#include "keelson/cel/type.h"
#include "keelson/meta/identifiers.h"

namespace keelson {

// Compiles a policy's validations and their messages once for each type that `object` can have,
// and gives what does not compile, as `status.typeChecking` shows it. `params` may be kDyn.
// Thread-safe.
admissionregistration::v1::TypeChecking TypeCheckPolicy(
    const admissionregistration::v1::ValidatingAdmissionPolicySpec& spec,
    const std::map<GroupVersionKind, cel::Type>& objects, const cel::Type& params);

}  // namespace keelson
