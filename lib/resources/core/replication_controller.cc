// SPDX-License-Identifier: Apache-2.0
#include "api/core/replication_controller.h"

#include "base/strings.h"
#include "resources/cells.h"
#include "resources/workload.h"

namespace keelson::resources {

absl::Status AddReplicationControllers(Catalog& catalog) {
  using T = core::v1::ReplicationController;
  ResourceDefinition resource = Resource<T>{
      .fields = {{"status.replicas", [](const T& rc) { return Cat(rc.status().replicas()); }}},
      .style = ResourceStyle::kBuiltin,
      .stored_under = "controllers",
      .raises_generation = SpecChanged<T>,
      .write = {.prepare = DropDisabledPodFields<T>,
                .validate = rules::ValidateReplicationController,
                .warn = WarnOfNameAndPods<T>},
      .status = {.validate = rules::ValidateReplicaSetStatus<T>},
      .table =
          ReplicaTable<T>([](const T& rc) -> Value { return FormatLabels(rc.spec().selector()); }),
  };
  resource.strategy.deletion.dependents = rest::DeleteRules::Dependents::kOrphan;
  return AddScalable(catalog, std::move(resource),
                     [](const Object& object) -> absl::StatusOr<std::string> {
                       return LabelSelector::Equal(object.As<T>().spec().selector()).ToString();
                     });
}

}  // namespace keelson::resources
