// SPDX-License-Identifier: Apache-2.0
#include "keelson/api/apps/v1/types.pb.h"
#include "resources/core/pod/spec.h"
#include "resources/vocabulary.h"
#include "resources/workload.h"

namespace keelson::resources {
namespace {

void ValidateReplicaSet(const apps::v1::ReplicaSet& set, const apps::v1::ReplicaSet* old,
                        const Field& root) {
  ValidateReplicatedPods(SelectorOf(set.spec()), set.spec().template_(), StoredTemplate(old),
                         root / "spec");
}

}  // namespace

ResourceDefinition DefineReplicaSets() {
  using T = apps::v1::ReplicaSet;
  return Resource<T>{
      .style = ResourceStyle::kBuiltin,
      .raises_generation = SpecChanged<T>,
      .write = {.prepare = DropDisabledPodFields<T>,
                .validate = ValidateReplicaSet,
                .warn = WarnOfNameAndPods<T>},
      .status = {.prepare = DropTerminatingReplicas<T>, .validate = ValidateReplicaSetStatus<T>},
      .table = ReplicaTable<T>(SelectorCell<T>),
  };
}

absl::Status AddReplicaSets(Catalog& catalog) {
  using T = apps::v1::ReplicaSet;
  return AddScalable(catalog, DefineReplicaSets(), SelectorText<T>);
}

}  // namespace keelson::resources
