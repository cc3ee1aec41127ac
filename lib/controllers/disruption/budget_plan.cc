// SPDX-License-Identifier: Apache-2.0
#include "controllers/disruption/budget_plan.h"

#include <algorithm>

#include "keelson/controller/conditions.h"
#include "keelson/meta/int_or_string.h"
#include "keelson/meta/time.h"

namespace keelson::controllers {
namespace {

constexpr char kDisruptionAllowed[] = "DisruptionAllowed";
// How long a deletion may take to follow the decision to disrupt a pod.
constexpr absl::Duration kDisruptionPatience = absl::Minutes(2);

std::int32_t DesiredHealthyPods(const policy::v1::PodDisruptionBudgetSpec& spec,
                                std::int32_t expected) {
  // What cannot be read lets no pod go.
  const std::int64_t desired =
      spec.has_max_unavailable()
          ? expected - ScaledValue(spec.max_unavailable(), expected, Rounding::kUp).value_or(0)
          : ScaledValue(spec.min_available(), expected, Rounding::kUp).value_or(expected);
  return static_cast<std::int32_t>(std::clamp<std::int64_t>(desired, 0, INT32_MAX));
}

// A StatefulSet's pod may be back under its name before its going has been seen.
bool CameAfterEviction(const ObjectMeta& pod, absl::Time evicted, const PodRoll& counted) {
  const auto known = counted.find(pod.name());
  if (known != counted.end()) return known->second != pod.uid();
  return ToTime(pod.creation_timestamp()) > evicted;
}

}  // namespace

bool BudgetNeedsScale(const policy::v1::PodDisruptionBudgetSpec& spec) {
  return spec.has_max_unavailable() || !IsInt(spec.min_available());
}

BudgetPlan PlanBudget(const policy::v1::PodDisruptionBudget& budget, const Pods& pods,
                      const PodRoll& counted, std::int32_t scale, absl::Time now) {
  BudgetPlan plan{.status = budget.status()};
  policy::v1::PodDisruptionBudgetStatus& status = plan.status;
  status.clear_disrupted_pods();
  const auto& evictions = budget.status().disrupted_pods();
  std::int32_t healthy = 0;
  for (const auto& pod : pods) {
    if (pod->metadata().has_deletion_timestamp()) continue;
    const auto eviction = evictions.find(pod->metadata().name());
    if (eviction != evictions.end() &&
        !CameAfterEviction(pod->metadata(), ToTime(eviction->second), counted)) {
      const absl::Time expiry = ToTime(eviction->second) + kDisruptionPatience;
      if (now < expiry) {
        (*status.mutable_disrupted_pods())[eviction->first] = eviction->second;
        plan.wake_at = std::min(plan.wake_at, expiry);
        continue;
      }
      plan.not_deleted.push_back(pod);
    }
    if (IsReadyPod(*pod)) ++healthy;
  }
  std::int32_t expected = scale;
  if (!BudgetNeedsScale(budget.spec())) {
    expected = budget.spec().has_min_available() ? static_cast<std::int32_t>(pods.size()) : 0;
  }
  status.set_expected_pods(expected);
  status.set_current_healthy(healthy);
  status.set_desired_healthy(DesiredHealthyPods(budget.spec(), expected));
  const bool allows = expected > 0 && healthy > status.desired_healthy();
  status.set_disruptions_allowed(allows ? healthy - status.desired_healthy() : 0);
  status.set_observed_generation(budget.metadata().generation());
  SetCondition(*status.mutable_conditions(),
               {kDisruptionAllowed, allows, allows ? "SufficientPods" : "InsufficientPods", "",
                status.observed_generation()},
               now);
  return plan;
}

policy::v1::PodDisruptionBudgetStatus FailSafeStatus(const policy::v1::PodDisruptionBudget& budget,
                                                     const std::string& why, absl::Time now) {
  policy::v1::PodDisruptionBudgetStatus status = budget.status();
  status.set_disruptions_allowed(0);
  SetCondition(*status.mutable_conditions(),
               {kDisruptionAllowed, false, "SyncFailed", why, status.observed_generation()}, now);
  return status;
}

absl::Time DisruptionStaleAt(const core::v1::Pod& pod) {
  const auto* target = FindCondition(pod.status().conditions(), "DisruptionTarget");
  // A node ends a pod in its own time, without deleting it.
  if (target == nullptr || target->status() != "True" ||
      target->reason() == "TerminationByKubelet" || !IsActivePod(pod)) {
    return absl::InfiniteFuture();
  }
  return ToTime(target->last_transition_time()) + kDisruptionPatience;
}

}  // namespace keelson::controllers
