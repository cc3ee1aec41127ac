// SPDX-License-Identifier: Apache-2.0
#include "api/conversions/conversions.h"
#include "api/defaults/defaults.h"
#include "keelson/runtime/given_empty.h"

namespace keelson::api {
namespace {

namespace v2 = autoscaling::v2;

void AddScalingPolicy(const char* unit, std::int32_t value, v2::HPAScalingRules& scaling) {
  v2::HPAScalingPolicy& policy = *scaling.add_policies();
  policy.set_type(unit);
  policy.set_value(value);
  policy.set_period_seconds(15);
}

// An empty list of policies gets no default, and is refused.
bool LeavesOutPolicies(const v2::HPAScalingRules& scaling) {
  return scaling.policies().empty() &&
         !runtime::WasGivenEmpty(scaling, v2::HPAScalingRules::kPoliciesFieldNumber);
}

void DefaultBehavior(v2::HorizontalPodAutoscalerBehavior& behavior) {
  v2::HPAScalingRules& up = *behavior.mutable_scale_up();
  v2::HPAScalingRules& down = *behavior.mutable_scale_down();
  if (!up.has_stabilization_window_seconds()) up.set_stabilization_window_seconds(0);
  if (LeavesOutPolicies(up)) {
    AddScalingPolicy("Pods", 4, up);
    AddScalingPolicy("Percent", 100, up);
  }
  if (LeavesOutPolicies(down)) AddScalingPolicy("Percent", 100, down);
  if (!up.has_select_policy()) up.set_select_policy("Max");
  if (!down.has_select_policy()) down.set_select_policy("Max");
}

}  // namespace

void DefaultAutoscaler(v2::HorizontalPodAutoscaler& autoscaler) {
  DropV1Annotations(*autoscaler.mutable_metadata());
  v2::HorizontalPodAutoscalerSpec& spec = *autoscaler.mutable_spec();
  if (spec.metrics().empty()) *spec.add_metrics() = CpuMetric(80);
  if (spec.has_behavior()) DefaultBehavior(*spec.mutable_behavior());
}

void AddAutoscalerDefaults(Scheme::Builder& builder) { AddDefaults<DefaultAutoscaler>(builder); }

}  // namespace keelson::api
