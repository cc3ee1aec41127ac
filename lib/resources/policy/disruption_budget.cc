// SPDX-License-Identifier: Apache-2.0
#include "api/policy/disruption_budget.h"

#include "keelson/meta/int_or_string.h"
#include "resources/definition.h"
#include "resources/policy/policy.h"

namespace keelson::resources {
namespace {

using policy::v1::PodDisruptionBudget;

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

absl::Status AddDisruptionBudgets(Catalog& catalog) {
  Builtin<PodDisruptionBudget> resource;
  resource.Names(CheckPathSegmentName)
      .RequireVersionOnUpdate()
      .GenerationFollowsSpec()
      .Validate(rules::ValidateDisruptionBudget)
      .Status(rules::ValidateDisruptionBudgetStatus)
      .Name()
      .Column(Text("Min Available"), MinAvailableCell)
      .Column(Text("Max Unavailable"), MaxUnavailableCell)
      .Column(Integer("Allowed Disruptions"), AllowedDisruptionsCell)
      .Age();
  resource.definition().strategy.qualified_finalizers = false;
  return catalog.Add(resource);
}

}  // namespace keelson::resources
