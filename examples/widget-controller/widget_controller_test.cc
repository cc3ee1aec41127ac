// SPDX-License-Identifier: Apache-2.0
#include "widget_controller.h"

#include "keelson/api/core/v1/config.pb.h"
#include "keelson/testing/env.h"
#include "support/check.h"

namespace example {

using namespace keelson;
using core::v1::ConfigMap;

TEST_CASE("a widget has a ConfigMap with its size for as long as it lives") {
  testing::Env env({.resources = {Resource<Widget>{.status_subresource = true}}});
  env.Start(WidgetController(env.client()));

  env.Create<Widget>("{metadata: {name: a}, spec: {size: 3}}");
  CHECK(env.Await<ConfigMap>({"default", "a"}).value().data().at("size") == "3");
  CHECK(env.Await<Widget>({"default", "a"}, [](auto& w) { return w.status().size() == 3; }).ok());

  CHECK(Api<Widget>(env.client(), "default").Delete(env.context(), "a").ok());
  CHECK(env.AwaitGone<ConfigMap>({"default", "a"}).ok());
}

}  // namespace example
