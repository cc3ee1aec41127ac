// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>

#include "keelson/apiserver/auth.h"
#include "keelson/rest/call.h"
#include "rbac/policy.h"

namespace keelson::rbac {

// Refuses a write of a role or a binding that would grant what its author does not hold, unless the
// author may `escalate` that role, or `bind` it. `authorizer` is the server's whole chain.
absl::Status CheckNoEscalation(Authorizer& authorizer, RbacPolicy& policy, const rest::Call& call,
                               const Object& object, const Object* old);

}  // namespace keelson::rbac
