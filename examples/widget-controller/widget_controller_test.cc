// SPDX-License-Identifier: Apache-2.0
#include "widget_controller.h"

#include "keelson/api/core/v1/config.pb.h"
#include "keelson/controller/conditions.h"
#include "keelson/testing/env.h"
#include "support/check.h"

namespace example {

using namespace keelson;
using core::v1::ConfigMap;
using keelson::testing::Env;

TEST_CASE("a widget has a ConfigMap with its size for as long as it lives") {
  Env env({.resources = {Resource<Widget>()}});
  env.Start(WidgetController(env.client()));
  env.Create<Widget>("{metadata: {name: a}, spec: {size: 3}}");
  CHECK(env.Await<ConfigMap>({"default", "a"}).value().data().at("size") == "3");
  CHECK(env.Await<Widget>({"default", "a"}, [](auto& w) { return w.status().size() == 3; }).ok());

  CHECK(Api<Widget>(env.client(), "default").Delete(env.context(), "a").ok());
  CHECK(env.AwaitGone<ConfigMap>({"default", "a"}).ok());
}

TEST_CASE("a widget leaves alone a ConfigMap that is not its own, and says so") {
  Env env({.resources = {Resource<Widget>()}});
  env.Start(WidgetController(env.client()));
  env.Create<ConfigMap>("{metadata: {name: a}, data: {size: theirs}}");

  env.Create<Widget>("{metadata: {name: a}}");
  const auto has_status = [](auto& w) { return !w.status().conditions().empty(); };
  const Widget widget = env.Await<Widget>({"default", "a"}, has_status).value();
  CHECK(widget.status().conditions(0).reason() == "NotApplied");
  CHECK(env.Await<ConfigMap>({"default", "a"}).value().data().at("size") == "theirs");
}

TEST_CASE("a stale widget's status undoes no one else's condition") {
  Env env({.resources = {Resource<Widget>()}});
  const Api<Widget> widgets(env.client(), "default");
  const auto approve = [&](bool approved) {
    return widgets.ModifyStatus(env.context(), "a", [&](Widget& w) {
      SetCondition(*w.mutable_status()->mutable_conditions(), {"Approved", approved, "Reviewed"},
                   env.clock()->Now());
      return absl::OkStatus();
    });
  };
  env.Create<Widget>("{metadata: {name: a}}");
  const Widget stale = approve(true).value();
  REQUIRE(approve(false).ok());

  const ObjectController controller = WidgetController(env.client());
  REQUIRE(controller.reconcile(env.context(), stale).ok());
  const Widget stored = widgets.Get(env.context(), "a").value();
  CHECK(IsConditionTrue(stored.status().conditions(), "Ready"));
  CHECK(!IsConditionTrue(stored.status().conditions(), "Approved"));
}

}  // namespace example
