// SPDX-License-Identifier: Apache-2.0
#include "api/apps/apps.h"
#include "resources/workload.h"

namespace keelson::resources {

absl::Status AddReplicaSets(Catalog& catalog) {
  using T = apps::v1::ReplicaSet;
  return AddScalable(catalog,
                     Resource<T>{
                         .style = ResourceStyle::kBuiltin,
                         .raises_generation = SpecChanged<T>,
                         .write = {.prepare = DropDisabledPodFields<T>,
                                   .validate = rules::ValidateReplicaSet,
                                   .warn = WarnOfNameAndPods<T>},
                         .status = {.prepare = DropTerminatingReplicas<T>,
                                    .validate = rules::ValidateReplicaSetStatus<T>},
                         .table = ReplicaTable<T>(SelectorCell<T>),
                     },
                     SelectorText<T>);
}

}  // namespace keelson::resources
