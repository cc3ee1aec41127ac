// SPDX-License-Identifier: Apache-2.0
#include "api/policy/disruption_budget.h"

#include <utility>

#include "keelson/rules/selector.h"

namespace keelson::rules {
namespace {

void ValidateBudgetSpec(const policy::v1::PodDisruptionBudgetSpec& spec, bool any_values,
                        const Field& field) {
  ValidateSelector(spec.selector(), any_values, field / "selector");
  if (spec.has_min_available() && spec.has_max_unavailable()) {
    field.Invalid(spec, "minAvailable and maxUnavailable cannot be both set");
  }
  (field / "minAvailable").CountOrPercent(spec.min_available(), /*capped=*/true);
  (field / "maxUnavailable").CountOrPercent(spec.max_unavailable(), /*capped=*/true);
  if (spec.has_unhealthy_pod_eviction_policy()) {
    (field / "unhealthyPodEvictionPolicy")
        .OneOf(spec.unhealthy_pod_eviction_policy(), {"AlwaysAllow", "IfHealthyBudget"});
  }
}

}  // namespace

void ValidateDisruptionBudget(const policy::v1::PodDisruptionBudget& budget,
                              const policy::v1::PodDisruptionBudget* old, const Field& root) {
  if (old != nullptr) {
    return ValidateBudgetSpec(budget.spec(), !IsValidSelector(old->spec().selector()),
                              root / "spec");
  }
  // Kubernetes looks at a new budget's metadata only once the spec is valid.
  FieldErrors found;
  ValidateBudgetSpec(budget.spec(), /*any_values=*/false, Field(found) / "spec");
  if (!found.empty()) root.errors() = std::move(found);
}

void ValidateDisruptionBudgetStatus(const policy::v1::PodDisruptionBudget& budget,
                                    const policy::v1::PodDisruptionBudget* /*old*/,
                                    const Field& root) {
  const Field conditions = root / "status" / "conditions";
  ValidateConditions(budget.status().conditions(), conditions.path(), conditions.errors());
}

}  // namespace keelson::rules
