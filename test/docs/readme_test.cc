// SPDX-License-Identifier: Apache-2.0
#include <stop_token>

#include "keelson/api/core/v1/config.pb.h"
#include "keelson/controller/manager.h"
#include "keelson/testing/env.h"
#include "support/check.h"
#include "widget.pb.h"

namespace keelson::test::readme {

using core::v1::ConfigMap;
using example::Widget;

void ValidateWidget(const Widget& widget, FieldErrors& errors) {
  if (widget.spec().size() > 9) errors.Forbidden(FieldPath("spec") / "size", "too large");
}

// Only compiled, since it takes a fixed port.
absl::Status ServeWidgets(const Context& ctx) {
  const Resource<Widget> widgets{.validate = ValidateWidget};
  KEELSON_ASSIGN_OR_RETURN(Server server, Server::Create({.resources = {widgets}}));
  return server.Serve(ctx, {.address = "127.0.0.1:8443", .kubeconfig = "kubeconfig"});
}

TEST_CASE("README: a controller reconciles until its context ends") {
  const keelson::testing::Env env({.resources = {Resource<Widget>()}, .controllers = false});
  env.Create<Widget>("{metadata: {name: a}}");
  std::stop_source reconciled;
  const auto reconcile = [&](const Context&, const Widget&) -> absl::StatusOr<Next> {
    reconciled.request_stop();
    return Next::OnChange();
  };
  const auto run = [&](const Context& ctx, const Client& client) {
    Manager manager(client);
    manager.Add(Controller<Widget>("widgets", {.workers = 4}, reconcile).Owns<ConfigMap>());
    return manager.Run(ctx);
  };
  CHECK_OK(run(env.context().WithStop(reconciled.get_token()), env.client()));
  CHECK(reconciled.stop_requested());
}

}  // namespace keelson::test::readme
