// SPDX-License-Identifier: Apache-2.0
#include <utility>

#include "keelson/api/policy/v1/types.pb.h"
#include "keelson/meta/int_or_string.h"
#include "keelson/rules/selector.h"
#include "keelson/server/resource.h"
#include "resources/definitions.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

using policy::v1::PodDisruptionBudget;

void ValidateBudgetSpec(const policy::v1::PodDisruptionBudgetSpec& spec, bool any_values,
                        const Field& field) {
  rules::ValidateSelector(spec.selector(), any_values, field / "selector");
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

void ValidateDisruptionBudget(const policy::v1::PodDisruptionBudget& budget,
                              const policy::v1::PodDisruptionBudget* old, const Field& root) {
  if (old != nullptr) {
    return ValidateBudgetSpec(budget.spec(), !rules::IsValidSelector(old->spec().selector()),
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

Value MinAvailableCell(const PodDisruptionBudget& budget) {
  return budget.spec().has_min_available() ? ToString(budget.spec().min_available()) : "N/A";
}

Value MaxUnavailableCell(const PodDisruptionBudget& budget) {
  return budget.spec().has_max_unavailable() ? ToString(budget.spec().max_unavailable()) : "N/A";
}

Value AllowedDisruptionsCell(const PodDisruptionBudget& budget) {
  return budget.status().disruptions_allowed();
}

}  // namespace

ResourceDefinition DefineDisruptionBudgets() {
  ResourceDefinition resource = Resource<PodDisruptionBudget>{
      .style = ResourceStyle::kBuiltin,
      .names = CheckPathSegmentName,
      .require_version = true,
      .raises_generation = SpecChanged<PodDisruptionBudget>,
      .write = {.validate = ValidateDisruptionBudget},
      .status = {.validate = ValidateDisruptionBudgetStatus},
      .table = {NameColumn(),
                {{"Min Available"}, MinAvailableCell},
                {{"Max Unavailable"}, MaxUnavailableCell},
                {{"Allowed Disruptions", "integer"}, AllowedDisruptionsCell},
                AgeColumn()},
  };
  resource.strategy.qualified_finalizers = false;
  return resource;
}

}  // namespace keelson::resources
