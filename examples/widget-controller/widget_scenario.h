// SPDX-License-Identifier: Apache-2.0
//
// A widget's whole life, for keelson::testing::Simulate.
#pragma once

#include <string>

#include "keelson/api/core/v1/config.pb.h"
#include "keelson/testing/simulation.h"
#include "widget_controller.h"

namespace example {

inline absl::Status WidgetScenario(keelson::testing::Simulation& sim) {
  using namespace keelson;
  sim.Start("widgets", [](Manager& manager) { manager.Add(WidgetController(manager.client())); });
  const Context ctx = sim.env().context();
  const Api<Widget> widgets(sim.env().client(), "default");
  const Api<core::v1::ConfigMap> maps(sim.env().client(), "default");
  const auto settles_at = [&](int size) -> absl::Status {
    KEELSON_RETURN_IF_ERROR(sim.Settle());
    KEELSON_ASSIGN_OR_RETURN(const Widget widget, widgets.Get(ctx, "a"));
    KEELSON_ASSIGN_OR_RETURN(const core::v1::ConfigMap map, maps.Get(ctx, "a"));
    const bool right =
        widget.status().size() == size && map.data().at("size") == std::to_string(size);
    return right ? absl::OkStatus() : absl::InternalError("the size is wrong");
  };

  sim.env().Create<Widget>("{metadata: {name: a}, spec: {size: 1}}");
  KEELSON_RETURN_IF_ERROR(widgets
                              .Modify(ctx, "a",
                                      [](Widget& widget) {
                                        widget.mutable_spec()->set_size(2);
                                        return absl::OkStatus();
                                      })
                              .status());
  KEELSON_RETURN_IF_ERROR(settles_at(2));

  KEELSON_RETURN_IF_ERROR(maps.Delete(ctx, "a"));
  KEELSON_RETURN_IF_ERROR(widgets.Delete(ctx, "a"));
  sim.env().Create<Widget>("{metadata: {name: a}, spec: {size: 3}}");
  KEELSON_RETURN_IF_ERROR(settles_at(3));

  KEELSON_RETURN_IF_ERROR(widgets.Delete(ctx, "a"));
  KEELSON_RETURN_IF_ERROR(sim.Settle());
  return IsNotFound(maps.Get(ctx, "a").status()) ? absl::OkStatus()
                                                 : absl::InternalError("the ConfigMap stays");
}

}  // namespace example
