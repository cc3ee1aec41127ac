// SPDX-License-Identifier: Apache-2.0
//
// What CreateControlPlane adds to a Server beside its resources. Give them yourself, in
// ServerOptions::extensions, for the options that ControlPlaneOptions does not pass on.
#pragma once

#include "keelson/controllers/builtin.h"
#include "keelson/node/agent.h"
#include "keelson/server/assembly.h"

namespace keelson {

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
