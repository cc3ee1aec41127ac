// SPDX-License-Identifier: Apache-2.0
#include "api/core/replication_controller.h"

#include "resources/workload.h"

namespace keelson::resources {

absl::Status AddReplicationControllers(Catalog& catalog) {
  using T = core::v1::ReplicationController;
  Builtin<T> resource = ReplicaKeeper<T>(rules::ValidateReplicationController);
  resource.StoredUnder("controllers")
      .Status(rules::ValidateReplicaSetStatus<T>)
      .Selectable("status.replicas", [](const T& rc) { return Cat(rc.status().replicas()); })
      .Column(Wide("Selector"), [](const T& controller) -> Value {
        return FormatLabels(controller.spec().selector());
      });
  resource.definition().strategy.deletion.dependents = rest::DeleteRules::Dependents::kOrphan;
  return AddScalable(catalog, resource, [](const Object& object) -> absl::StatusOr<std::string> {
    return LabelSelector::Equal(object.As<T>().spec().selector()).ToString();
  });
}

}  // namespace keelson::resources
