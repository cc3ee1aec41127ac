// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>

#include "keelson/apiserver/auth.h"

namespace keelson::rbac {

// Who decides on a server's requests, once every extension has had its say. Set before the first
// request. Weak, because the authorizer holds the stores whose hooks hold this.
struct FinalAccess {
  std::weak_ptr<Authorizer> authorizer;
  // No authorizer of the embedder's takes part, so RBAC's rules are the whole story.
  bool by_rules_alone = false;
};

}  // namespace keelson::rbac
