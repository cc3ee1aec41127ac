// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <optional>
#include <span>
#include <string>

#include "keelson/testing/traffic.h"

namespace keelson::testing {

struct RoleOptions {
  std::string name;  // Of each role and binding.
  // With it, each role is followed by its binding to this service account.
  std::optional<ObjectKey> account;
};

// The least RBAC that allows these requests, refused ones too, as YAML documents. The same needs
// give the same text, in whichever order they came. It knows only what the test has made happen.
//
//   LeastRole({.name = "widgets"}, env.traffic().Requests({.user = user.name}))
//
// A program that watches something across all namespaces may have to act in any, so it gets a
// ClusterRole. It gets a Role instead for each namespace that it watches by itself, and for its
// Leases. A program that has no such watch gets a Role for each namespace that it used. No rule
// names an object, and what every user may do, such as discovery, gets none.
//
// What keelson's own calls need only now and then is included: `list` beside a streaming list,
// `get` beside a patch that is held to a version, `patch` beside the creation of an Event, and all
// that either candidate for a Lease needs.
std::string LeastRole(const RoleOptions& options, std::span<const RecordedRequest> requests);

}  // namespace keelson::testing
