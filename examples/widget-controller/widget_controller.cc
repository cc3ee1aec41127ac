// SPDX-License-Identifier: Apache-2.0
#include "widget_controller.h"

#include <string>

#include "keelson/api/core/v1/config.pb.h"
#include "keelson/client/api.h"
#include "keelson/controller/conditions.h"
#include "keelson/controller/owner.h"

namespace example {

using namespace keelson;
using core::v1::ConfigMap;

Controller<Widget> WidgetController(const Client& client) {
  const auto reconcile = [client](const Context& ctx, const Widget& w) -> absl::StatusOr<Next> {
    if (w.metadata().has_deletion_timestamp()) return Next::OnChange();
    const std::string& home = w.metadata().namespace_();
    const ApplyOptions mine{.manager = "widgets", .force = true};

    ConfigMap map;
    map.mutable_metadata()->set_name(w.metadata().name());
    (*map.mutable_data())["size"] = std::to_string(w.spec().size());
    KEELSON_RETURN_IF_ERROR(SetControllerOwner(w, map));
    KEELSON_RETURN_IF_ERROR(Api<ConfigMap>(client, home).Apply(ctx, map, mine).status());

    Widget report;
    report.mutable_metadata()->set_name(w.metadata().name());
    WidgetStatus& status = *report.mutable_status() = w.status();
    status.set_size(w.spec().size());
    SetCondition(*status.mutable_conditions(),
                 {"Ready", true, "Applied", "The ConfigMap is current.", w.metadata().generation()},
                 client.options().clock->Now());
    KEELSON_RETURN_IF_ERROR(Api<Widget>(client, home).ApplyStatus(ctx, report, mine).status());
    return Next::OnChange();
  };
  return Controller<Widget>("widgets", {.workers = 4}, reconcile).Owns<ConfigMap>();
}

}  // namespace example
