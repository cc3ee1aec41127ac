// SPDX-License-Identifier: Apache-2.0
#include "api/policy/disruption_budget.h"

namespace keelson::rules {

void ValidateDisruptionBudget(const policy::v1::PodDisruptionBudget& budget,
                              const policy::v1::PodDisruptionBudget* /*old*/, const Field& root) {
  const policy::v1::PodDisruptionBudgetSpec& spec = budget.spec();
  const Field field = root / "spec";
  if (spec.has_min_available() && spec.has_max_unavailable()) {
    field.Invalid(spec, "only one of `minAvailable` and `maxUnavailable` may be set");
  }
  (field / "minAvailable").CountOrPercent(spec.min_available(), /*capped=*/true);
  (field / "maxUnavailable").CountOrPercent(spec.max_unavailable(), /*capped=*/true);
  if (spec.has_unhealthy_pod_eviction_policy()) {
    (field / "unhealthyPodEvictionPolicy")
        .OneOf(spec.unhealthy_pod_eviction_policy(), {"AlwaysAllow", "IfHealthyBudget"});
  }
}

void ValidateDisruptionBudgetStatus(const policy::v1::PodDisruptionBudget& budget,
                                    const policy::v1::PodDisruptionBudget* /*old*/,
                                    const Field& root) {
  const Field conditions = root / "status" / "conditions";
  ValidateConditions(budget.status().conditions(), conditions.path(), conditions.errors());
}

}  // namespace keelson::rules
