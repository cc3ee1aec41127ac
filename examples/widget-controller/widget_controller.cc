// SPDX-License-Identifier: Apache-2.0
#include "widget_controller.h"

#include <string>

#include "keelson/api/core/v1/config.pb.h"
#include "keelson/controller/conditions.h"
#include "keelson/controller/owner.h"
#include "keelson/controller/status.h"

namespace example {

using namespace keelson;
using core::v1::ConfigMap;

Controller<Widget> WidgetController(const Client& client) {
  const auto reconcile = [client](const Context& ctx, const Widget& w) -> absl::StatusOr<Next> {
    if (w.metadata().has_deletion_timestamp()) return Next::OnChange();

    ConfigMap map;
    map.mutable_metadata()->set_name(w.metadata().name());
    (*map.mutable_data())["size"] = std::to_string(w.spec().size());
    const absl::Status applied = ApplyOwned(ctx, client, w, map).status();

    KEELSON_RETURN_IF_ERROR(EditStatus(ctx, client, w, [&](WidgetStatus& status) {
      if (applied.ok()) status.set_size(w.spec().size());
      SetCondition(*status.mutable_conditions(),
                   {"Ready", applied.ok(), applied.ok() ? "Applied" : "NotApplied",
                    std::string(applied.message()), w.metadata().generation()},
                   client.options().clock->Now());
    }));
    KEELSON_RETURN_IF_ERROR(applied);
    return Next::OnChange();
  };
  return Controller<Widget>("widgets", {.workers = 4}, reconcile).Owns<ConfigMap>();
}

}  // namespace example
