// SPDX-License-Identifier: Apache-2.0
#include "api/apps/apps.h"
#include "resources/workload.h"

namespace keelson::resources {

absl::Status AddReplicaSets(Catalog& catalog) {
  using T = apps::v1::ReplicaSet;
  return AddScalable(catalog,
                     ReplicaKeeper<T>(rules::ValidateReplicaSet)
                         .Status(rules::ValidateReplicaSetStatus<T>, DropTerminatingReplicas<T>)
                         .Column(Wide("Selector"), SelectorCell<T>),
                     SelectorText<T>);
}

}  // namespace keelson::resources
