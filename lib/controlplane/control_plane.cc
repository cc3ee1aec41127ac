// SPDX-License-Identifier: Apache-2.0
#include "keelson/controlplane/control_plane.h"

#include <utility>

#include "keelson/api/scheme.h"
#include "keelson/base/status_macros.h"
#include "keelson/resources/builtin.h"

namespace keelson {

absl::StatusOr<Server> CreateControlPlane(ControlPlaneOptions options) {
  ServerOptions& server = options.server;
  KEELSON_ASSIGN_OR_RETURN(server.api.scheme,
                           Scheme::Builder(BuiltinScheme()).Add(server.api.scheme).Build());
  server.extensions.insert(server.extensions.begin(), BuiltinResources(std::move(options.builtin)));
  return Server::Create(std::move(server));
}

}  // namespace keelson
