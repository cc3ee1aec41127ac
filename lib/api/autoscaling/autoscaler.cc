// SPDX-License-Identifier: Apache-2.0
#include "api/autoscaling/autoscaler.h"

#include <algorithm>
#include <array>

#include "keelson/meta/identifiers.h"

namespace keelson::rules {
namespace {

namespace v2 = autoscaling::v2;

void AddScalingPolicy(const char* type, std::int32_t value, v2::HPAScalingRules& scaling) {
  v2::HPAScalingPolicy& policy = *scaling.add_policies();
  policy.set_type(type);
  policy.set_value(value);
  policy.set_period_seconds(15);
}

void DefaultBehavior(v2::HorizontalPodAutoscalerBehavior& behavior) {
  v2::HPAScalingRules& up = *behavior.mutable_scale_up();
  v2::HPAScalingRules& down = *behavior.mutable_scale_down();
  if (!up.has_stabilization_window_seconds()) up.set_stabilization_window_seconds(0);
  if (up.policies().empty()) {
    AddScalingPolicy("Pods", 4, up);
    AddScalingPolicy("Percent", 100, up);
  }
  if (down.policies().empty()) AddScalingPolicy("Percent", 100, down);
  if (!up.has_select_policy()) up.set_select_policy("Max");
  if (!down.has_select_policy()) down.set_select_policy("Max");
}

void ValidateScalingRules(const v2::HPAScalingRules& scaling, const Field& field) {
  if (scaling.has_select_policy()) {
    (field / "selectPolicy").OneOf(scaling.select_policy(), {"Disabled", "Max", "Min"});
  }
  (field / "policies").Each(scaling.policies(), [](const auto& policy, const Field& item) {
    (item / "type").OneOf(policy.type(), {"Percent", "Pods"});
  });
}

void ValidateSegment(std::string_view value, const Field& field) {
  if (field.Present(value)) field.Name(value, CheckPathSegmentName);
}

void ValidateObjectReference(const v2::CrossVersionObjectReference& reference, const Field& field) {
  ValidateSegment(reference.kind(), field / "kind");
  ValidateSegment(reference.name(), field / "name");
}

void ValidateApiVersion(const std::string& api_version, bool needs_group, const Field& field) {
  if (std::ranges::count(api_version, '/') > 1) {
    field.Invalid(api_version, "must be a version, or a group and a version");
  } else if (needs_group && GroupVersion::Parse(api_version).group.empty()) {
    field.Invalid(api_version, "must name an API group, as apps/v1 does");
  }
}

void ValidateMetricTarget(const v2::MetricTarget& target, const Field& field) {
  (field / "type").Present(target.type());
  if (!IsAnyOf(target.type(), {"Utilization", "Value", "AverageValue"})) {
    (field / "type").Invalid(target.type(), "must be Utilization, Value or AverageValue");
  }
  if (target.has_value()) (field / "value").Positive(target.value());
  if (target.has_average_value()) (field / "averageValue").Positive(target.average_value());
  if (target.has_average_utilization()) {
    (field / "averageUtilization").AtLeast(target.average_utilization(), 1);
  }
}

void ValidateResourceTarget(const v2::MetricTarget& target, const Field& field) {
  ValidateMetricTarget(target, field);
  if (!target.has_average_utilization() && !target.has_average_value()) {
    (field / "averageUtilization").Required("it or `averageValue` must be set");
  } else if (target.has_average_utilization() && target.has_average_value()) {
    (field / "averageValue").Forbidden("may not be set along with `averageUtilization`");
  }
}

// The source of an object's, a pod's or an external metric.
template <typename Source>
void ValidateNamedMetric(const Source& source, bool allows_total, const Field& field) {
  ValidateSegment(source.metric().name(), field / "metric" / "name");
  ValidateMetricTarget(source.target(), field / "target");
  if (!source.target().has_average_value() && !(allows_total && source.target().has_value())) {
    (field / "target" / "averageValue").Required();
  }
}

void ValidateContainerMetric(const v2::ContainerResourceMetricSource& source, const Field& field) {
  const std::string& name = source.name();
  if ((field / "name").Present(name) && (field / "name").Name(name, CheckQualifiedName) &&
      name.find('/') == std::string::npos && !name.starts_with("hugepages-") &&
      !IsAnyOf(name, {"cpu", "memory", "ephemeral-storage"})) {
    (field / "name").Invalid(name, "is no resource of a container");
  }
  if ((field / "container").Present(source.container())) {
    (field / "container").Name(source.container(), CheckDnsLabel);
  }
  ValidateResourceTarget(source.target(), field / "target");
}

// Only the first source that is there.
void ValidateMetricSource(const v2::MetricSpec& metric, const Field& field) {
  if (metric.has_object()) {
    ValidateObjectReference(metric.object().described_object(),
                            field / "object" / "describedObject");
    ValidateNamedMetric(metric.object(), /*allows_total=*/true, field / "object");
  } else if (metric.has_external()) {
    ValidateNamedMetric(metric.external(), /*allows_total=*/true, field / "external");
    if (metric.external().target().has_value() && metric.external().target().has_average_value()) {
      (field / "external" / "target" / "value")
          .Forbidden("may not be set along with `averageValue`");
    }
  } else if (metric.has_pods()) {
    ValidateNamedMetric(metric.pods(), /*allows_total=*/false, field / "pods");
  } else if (metric.has_resource()) {
    (field / "resource" / "name").Present(metric.resource().name());
    ValidateResourceTarget(metric.resource().target(), field / "resource" / "target");
  } else if (metric.has_container_resource()) {
    ValidateContainerMetric(metric.container_resource(), field / "containerResource");
  }
}

void ValidateMetric(const v2::MetricSpec& metric, const Field& field) {
  struct Source {
    std::string_view type;
    std::string_view name;
    bool present;
  };
  const std::array<Source, 5> sources = {{
      {"Object", "object", metric.has_object()},
      {"External", "external", metric.has_external()},
      {"Pods", "pods", metric.has_pods()},
      {"Resource", "resource", metric.has_resource()},
      {"ContainerResource", "containerResource", metric.has_container_resource()},
  }};
  (field / "type").Present(metric.type());
  (field / "type")
      .OneOf(metric.type(), {"ContainerResource", "External", "Object", "Pods", "Resource"});
  ValidateMetricSource(metric, field);
  const bool several = std::ranges::count(sources, true, &Source::present) > 1;
  for (const Source& source : sources) {
    if (source.type == metric.type()) {
      if (!source.present) (field / source.name).Required("`type` names it");
    } else if (source.present && several) {
      (field / source.name).Forbidden("`type` names another source");
    }
  }
}

// A version that is already stored may stay, however malformed.
void ValidateApiVersions(const v2::HorizontalPodAutoscalerSpec& spec,
                         const v2::HorizontalPodAutoscalerSpec* old, const Field& field) {
  const v2::CrossVersionObjectReference& target = spec.scale_target_ref();
  if (old == nullptr || old->scale_target_ref().api_version() != target.api_version() ||
      old->scale_target_ref().kind() != target.kind()) {
    ValidateApiVersion(target.api_version(), target.kind() != "ReplicationController",
                       field / "scaleTargetRef" / "apiVersion");
  }
  if (old != nullptr && Same(spec.metrics(), old->metrics())) return;
  (field / "metrics").Each(spec.metrics(), [](const v2::MetricSpec& metric, const Field& item) {
    ValidateApiVersion(metric.object().described_object().api_version(), /*needs_group=*/false,
                       item / "object" / "describedObject" / "apiVersion");
  });
}

}  // namespace

v2::MetricSpec CpuMetric(std::int32_t percent) {
  v2::MetricSpec metric;
  metric.set_type("Resource");
  metric.mutable_resource()->set_name("cpu");
  metric.mutable_resource()->mutable_target()->set_type("Utilization");
  metric.mutable_resource()->mutable_target()->set_average_utilization(percent);
  return metric;
}

void DefaultAutoscaler(v2::HorizontalPodAutoscaler& autoscaler) {
  DropV1Annotations(*autoscaler.mutable_metadata());
  v2::HorizontalPodAutoscalerSpec& spec = *autoscaler.mutable_spec();
  if (spec.metrics().empty()) *spec.add_metrics() = CpuMetric(80);
  if (spec.has_behavior()) DefaultBehavior(*spec.mutable_behavior());
}

void ValidateAutoscaler(const v2::HorizontalPodAutoscaler& autoscaler,
                        const v2::HorizontalPodAutoscaler* old, const Field& root) {
  const v2::HorizontalPodAutoscalerSpec& spec = autoscaler.spec();
  const Field field = root / "spec";
  if (spec.max_replicas() < spec.min_replicas()) {
    (field / "maxReplicas").Invalid(spec.max_replicas(), "cannot be less than `minReplicas`");
  }
  ValidateObjectReference(spec.scale_target_ref(), field / "scaleTargetRef");
  ValidateApiVersions(spec, old != nullptr ? &old->spec() : nullptr, field);
  (field / "metrics").Each(spec.metrics(), ValidateMetric);
  const auto needs_no_pods = [](const v2::MetricSpec& metric) {
    return IsAnyOf(metric.type(), {"Object", "External"});
  };
  if (spec.min_replicas() == 0 &&
      std::none_of(spec.metrics().begin(), spec.metrics().end(), needs_no_pods)) {
    (field / "metrics").Forbidden("scaling to zero needs an Object or an External metric");
  }
  ValidateScalingRules(spec.behavior().scale_up(), field / "behavior" / "scaleUp");
  ValidateScalingRules(spec.behavior().scale_down(), field / "behavior" / "scaleDown");
}

}  // namespace keelson::rules
