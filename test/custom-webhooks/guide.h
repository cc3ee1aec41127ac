// SPDX-License-Identifier: Apache-2.0
//
// The webhooks of docs/webhooks.md.
#pragma once

#include "custom-webhooks/support.h"
#include "keelson/api/core/v1/pod.pb.h"

namespace keelson::test {

inline Webhook<Pool> PoolWebhook() {
  const auto defaults = [](Pool& pool) {
    if (!pool.spec().has_tier()) pool.mutable_spec()->set_tier("bronze");
  };
  const auto validate = [](const Pool& pool, const Pool* old, FieldErrors& errors) {
    if (old != nullptr && pool.spec().size() < old->spec().size()) {
      errors.Invalid("spec.size", pool.spec().size(), "cannot shrink");
    }
  };
  return {.defaults = defaults, .validate = validate};
}

inline Webhook<Pool> GoldGuard() {
  const auto guard = [](const Pool& pool, WebhookRequest& request) {
    if (pool.spec().tier() != "gold") return absl::OkStatus();
    request.Warn(request.user.name + " tried to delete a gold pool");
    return absl::PermissionDeniedError("lower its tier first");
  };
  return {.validate_delete = guard, .options = {.name = "gold"}};
}

inline Webhook<core::v1::Pod> SidecarWebhook() {
  const auto inject = [](core::v1::Pod& pod) {
    core::v1::Container& sidecar = *pod.mutable_spec()->add_containers();
    sidecar.set_name("proxy");
    sidecar.set_image("example.com/proxy:1");
  };
  return {.defaults = inject,
          .options = {.object_selector = "proxy=yes", .default_updates = false}};
}

}  // namespace keelson::test
