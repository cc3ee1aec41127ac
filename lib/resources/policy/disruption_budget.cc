// SPDX-License-Identifier: Apache-2.0
#include "api/policy/disruption_budget.h"

#include "keelson/meta/int_or_string.h"
#include "keelson/rules/field.h"
#include "keelson/server/resource.h"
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
  ResourceDefinition resource = Resource<PodDisruptionBudget>{
      .style = ResourceStyle::kBuiltin,
      .names = CheckPathSegmentName,
      .require_version = true,
      .raises_generation = SpecChanged<PodDisruptionBudget>,
      .write = {.validate = rules::ValidateDisruptionBudget},
      .status = {.validate = rules::ValidateDisruptionBudgetStatus},
      .table = {NameColumn(),
                {{"Min Available"}, MinAvailableCell},
                {{"Max Unavailable"}, MaxUnavailableCell},
                {{"Allowed Disruptions", "integer"}, AllowedDisruptionsCell},
                AgeColumn()},
  };
  resource.strategy.qualified_finalizers = false;
  return catalog.Add(std::move(resource));
}

}  // namespace keelson::resources
