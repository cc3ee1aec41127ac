// SPDX-License-Identifier: Apache-2.0
//
// The parts of a control plane, for ServerOptions::extensions. A program links only those that it
// names, and they may come in any order:
//
//   .extensions = {Rbac(), Namespaces(), Events(), Secrets(), GarbageCollector()}
#pragma once

#include "keelson/controllers/builtin.h"
#include "keelson/crd/custom_resources.h"
#include "keelson/node/agent.h"
#include "keelson/rbac/rbac.h"
#include "keelson/resources/kinds.h"
#include "keelson/server/assembly.h"

namespace keelson {

// Serves Namespaces. Nothing is created in one that is missing or terminating, and one that is
// deleted is emptied first, of every kind.
Extension Namespaces();

// Deletes an object once all its owners are gone, and carries out foreground and orphaning
// deletions.
//
// Each of these two follows the server's storage on a thread. Servers on one storage all do the
// work, and need no election. BuiltinControllers includes it.
Extension GarbageCollector();

// Calls RunBuiltinControllers in the background. Of several servers on one store, one does at a
// time. Roles aggregate only with BuiltinResourceOptions::runs_controllers.
//
// Unless `options` has a feed, they follow the server's storage, which gives what no API can: every
// kind on one thread and with no cache, in the order of the writes, and the owners that went with
// their CRD while no collector ran. Unless it has a `root_ca`, that is the authority of the
// server's port, once it has one. Errors are as for ChosenControllers.
Extension BuiltinControllers(const BuiltinControllerOptions& options = {});

// Calls node::RunAgent in the background. Of several servers on one store whose lowest node name is
// the same, one does at a time, and reaches those nodes' APIs in process. Errors are as for
// node::ValidateAgentOptions.
Extension NodeAgent(node::AgentOptions agent);

// Also serves the core group's routes, as added so far, in v1beta1, v1beta2 and v1beta3.
//
// FailedPrecondition: keelson was built without the CMake option KEELSON_LEGACY.
Extension LegacyVersions();

}  // namespace keelson
