// SPDX-License-Identifier: Apache-2.0
#include "api/apps/apps.h"
#include "api/core/pod_spec.h"
#include "api/core/workload.h"

namespace keelson::rules {

void DefaultReplicaSet(apps::v1::ReplicaSet& set) {
  DefaultPodTemplate(*set.mutable_spec()->mutable_template_());
}

void ValidateReplicaSet(const apps::v1::ReplicaSet& set, const apps::v1::ReplicaSet* old,
                        const Field& root) {
  ValidateReplicatedPods(SelectorOf(set.spec()), set.spec().template_(), StoredTemplate(old),
                         root / "spec");
}

}  // namespace keelson::rules
