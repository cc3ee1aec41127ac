// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "keelson/admission/pod_security.h"
#include "keelson/server/assembly.h"

namespace keelson::webhook {
class ServiceResolver;
}  // namespace keelson::webhook

namespace keelson::admission {

struct DefaultPluginOptions {
  // Kubernetes' names of the plugins to leave out, such as "PodSecurity". One that is off anyway,
  // or that keelson lacks, is accepted and changes nothing.
  std::vector<std::string> disabled;
  // The names of more to run: those of keelson/admission/optional.h.
  std::vector<std::string> enabled;
  // Leaves out all that `enabled` does not name.
  bool only_enabled = false;
  PodSecurityOptions pod_security;
};

// All that kube-apiserver has on by default but ServiceAccount, in its order. They come before the
// server's other admission, but for ResourceQuota, which comes after all of it. `resolver` finds
// the webhooks.
//
// The extension fails with InvalidArgument for a name that Kubernetes does not have, for an enabled
// one that keelson lacks or that is also disabled, and with FailedPrecondition if a kind that a
// plugin reads is not stored.
Extension DefaultPlugins(DefaultPluginOptions options = {},
                         std::shared_ptr<webhook::ServiceResolver> resolver = nullptr);

}  // namespace keelson::admission
