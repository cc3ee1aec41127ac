// SPDX-License-Identifier: Apache-2.0
#include <optional>

#include "keelson/api/core/v1/namespace.pb.h"
#include "keelson/client/api.h"
#include "keelson/controlplane/control_plane.h"
#include "support/check.h"

namespace keelson::test {
namespace {

TEST_CASE("a transport outlives a control plane that was given no storage") {
  const Context ctx = Context().WithTimeout(absl::Seconds(30));
  std::optional<Server> server = Ok(CreateControlPlane({.controllers = true}));
  REQUIRE_OK(server->WaitUntilReady(ctx));
  const Api<core::v1::Namespace> namespaces{Client(server->Connect())};
  server.reset();
  CHECK(Ok(namespaces.Get(ctx, "default")).metadata().name() == "default");
}

}  // namespace
}  // namespace keelson::test
