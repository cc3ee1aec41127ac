// SPDX-License-Identifier: Apache-2.0
//
// Role-based access control, for any Server:
//
//   Server::Create({.resources = {...}, .extensions = {Rbac()}})
#pragma once

#include "keelson/server/assembly.h"

namespace keelson {

struct RbacOptions {
  // Keeps the rules of the ClusterRoles that have an `aggregationRule`, which in Kubernetes is a
  // controller's work. They are current when a change to a ClusterRole is answered.
  bool aggregate_roles = true;
};

// Serves roles and bindings, and authorizes by them from the first request after they are stored.
// Nobody may grant what they do not hold, without the verb `escalate` or `bind`. It also serves the
// reviews of authorization.k8s.io and SelfSubjectReview, and at each start makes those of
// Kubernetes' default roles that are missing. It needs no other kind, and keeps no thread.
//
// An authorizer that the server has already is asked first. Without one, system:masters may do
// everything and anyone may read the health checks, whatever is stored.
Extension Rbac(RbacOptions options = {});

// Its four stored kinds alone: they authorize nothing, and anyone may grant anything.
std::vector<ResourceDefinition> RbacDefinitions();

}  // namespace keelson
