// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <array>

#include "absl/status/status.h"
#include "base/strings.h"
#include "keelson/api/autoscaling/v1/types.pb.h"
#include "keelson/api/autoscaling/v2/types.pb.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/identifiers.h"
#include "keelson/runtime/given_empty.h"
#include "keelson/server/resource.h"
#include "resources/autoscaling/autoscaling.h"
#include "resources/core/amounts.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

namespace v2 = autoscaling::v2;
using Autoscaler = v2::HorizontalPodAutoscaler;

void ValidateScalingPolicy(const v2::HPAScalingPolicy& policy, const Field& field) {
  (field / "type").OneOf(policy.type(), {"Percent", "Pods"});
  if (policy.value() <= 0) (field / "value").Invalid(policy.value(), "must be greater than zero");
  const std::int32_t period = policy.period_seconds();
  if (period <= 0) (field / "periodSeconds").Invalid(period, "must be greater than zero");
  if (period > 1800)
    (field / "periodSeconds").Invalid(period, "must be less than or equal to 1800");
}

void ValidateScalingRules(const v2::HPAScalingRules& scaling, const Field& field) {
  const Field window = field / "stabilizationWindowSeconds";
  const std::int32_t seconds = scaling.stabilization_window_seconds();
  if (seconds < 0) window.Invalid(seconds, "must be greater than or equal to zero");
  if (seconds > 3600) window.Invalid(seconds, "must be less than or equal to 3600");
  (field / "selectPolicy").OneOf(scaling.select_policy(), {"Disabled", "Max", "Min"});
  if (scaling.policies().empty()) (field / "policies").Required("must specify at least one Policy");
  (field / "policies").Each(scaling.policies(), ValidateScalingPolicy);
  if (scaling.has_tolerance()) (field / "tolerance").NonNegative(scaling.tolerance());
}

void ValidateSegment(std::string_view value, const Field& field, std::string_view if_absent = {}) {
  if (field.Present(value, if_absent)) field.Name(value, CheckPathSegmentName);
}

void ValidateObjectReference(const v2::CrossVersionObjectReference& reference, const Field& field) {
  ValidateSegment(reference.kind(), field / "kind");
  ValidateSegment(reference.name(), field / "name");
}

void ValidateApiVersion(const std::string& api_version, bool needs_group, const Field& field) {
  if (std::ranges::count(api_version, '/') > 1) {
    field.Invalid(api_version, Cat("unexpected GroupVersion string: ", Abbreviate(api_version)));
  } else if (needs_group && GroupVersion::Parse(api_version).group.empty()) {
    field.Invalid(api_version, "apiVersion must specify API group");
  }
}

void ValidateMetricTarget(const v2::MetricTarget& target, const Field& field) {
  (field / "type").Present(target.type(), "must specify a metric target type");
  if (!IsAnyOf(target.type(), {"Utilization", "Value", "AverageValue"})) {
    (field / "type").Invalid(target.type(), "must be either Utilization, Value, or AverageValue");
  }
  const auto positive = [&](const char* name, const meta::v1::Quantity& amount) {
    if (AmountOf(amount).sign() <= 0) (field / name).Invalid(amount, "must be positive");
  };
  if (target.has_value()) positive("value", target.value());
  if (target.has_average_value()) positive("averageValue", target.average_value());
  if (target.has_average_utilization() && target.average_utilization() < 1) {
    (field / "averageUtilization").Invalid(target.average_utilization(), "must be greater than 0");
  }
}

void ValidateResourceTarget(const v2::MetricTarget& target, const Field& field) {
  ValidateMetricTarget(target, field);
  if (!target.has_average_utilization() && !target.has_average_value()) {
    (field / "averageUtilization")
        .Required("must set either a target raw value or a target utilization");
  } else if (target.has_average_utilization() && target.has_average_value()) {
    (field / "averageValue")
        .Forbidden("may not set both a target raw value and a target utilization");
  }
}

// The source of an object's, a pod's or an external metric.
template <typename Source>
void ValidateNamedMetric(const Source& source, bool allows_total, std::string_view if_no_amount,
                         const Field& field) {
  ValidateSegment(source.metric().name(), field / "metric" / "name", "must specify a metric name");
  ValidateMetricTarget(source.target(), field / "target");
  if (!source.target().has_average_value() && !(allows_total && source.target().has_value())) {
    (field / "target" / "averageValue").Required(if_no_amount);
  }
}

void ValidateContainerMetric(const v2::ContainerResourceMetricSource& source, const Field& field) {
  if ((field / "name").Present(source.name(), "must specify a resource name")) {
    ValidateContainerResourceName(source.name(), field / "name");
  }
  if ((field / "container").Present(source.container(), "must specify a container")) {
    (field / "container").Name(source.container(), CheckDnsLabel);
  }
  ValidateResourceTarget(source.target(), field / "target");
}

// Only the first source that is there.
void ValidateMetricSource(const v2::MetricSpec& metric, const Field& field) {
  if (metric.has_object()) {
    ValidateObjectReference(metric.object().described_object(),
                            field / "object" / "describedObject");
    ValidateNamedMetric(metric.object(), /*allows_total=*/true,
                        "must set either a target value or averageValue", field / "object");
  } else if (metric.has_external()) {
    ValidateNamedMetric(metric.external(), /*allows_total=*/true,
                        "must set either a target value for metric or a per-pod target",
                        field / "external");
    if (metric.external().target().has_value() && metric.external().target().has_average_value()) {
      (field / "external" / "target" / "value")
          .Forbidden("may not set both a target value for metric and a per-pod target");
    }
  } else if (metric.has_pods()) {
    ValidateNamedMetric(metric.pods(), /*allows_total=*/false,
                        "must specify a positive target averageValue", field / "pods");
  } else if (metric.has_resource()) {
    (field / "resource" / "name").Present(metric.resource().name(), "must specify a resource name");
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
  (field / "type").Present(metric.type(), "must specify a metric source type");
  (field / "type")
      .OneOf(metric.type(), {"ContainerResource", "External", "Object", "Pods", "Resource"});
  ValidateMetricSource(metric, field);
  const bool several = std::ranges::count(sources, true, &Source::present) > 1;
  for (const Source& source : sources) {
    if (source.type == metric.type()) {
      if (!source.present) {
        (field / source.name).Required("must populate information for the given metric source");
      }
    } else if (source.present && several) {
      (field / source.name).Forbidden("must populate the given metric source only");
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

// `old` is null for a creation.
void ValidateAutoscaler(const v2::HorizontalPodAutoscaler& autoscaler,
                        const v2::HorizontalPodAutoscaler* old, const Field& root) {
  const v2::HorizontalPodAutoscalerSpec& spec = autoscaler.spec();
  const Field field = root / "spec";
  // A server that lets autoscalers scale to zero may share the storage.
  const bool may_be_zero = old != nullptr && old->spec().min_replicas() == 0;
  (field / "minReplicas").AtLeast(spec.min_replicas(), may_be_zero ? 0 : 1);
  if (spec.max_replicas() < 1)
    (field / "maxReplicas").Invalid(spec.max_replicas(), "must be greater than 0");
  if (spec.max_replicas() < spec.min_replicas()) {
    (field / "maxReplicas")
        .Invalid(spec.max_replicas(), "must be greater than or equal to `minReplicas`");
  }
  ValidateObjectReference(spec.scale_target_ref(), field / "scaleTargetRef");
  ValidateApiVersions(spec, old != nullptr ? &old->spec() : nullptr, field);
  (field / "metrics").Each(spec.metrics(), ValidateMetric);
  const auto needs_no_pods = [](const v2::MetricSpec& metric) {
    return IsAnyOf(metric.type(), {"Object", "External"});
  };
  if (spec.min_replicas() == 0 &&
      std::none_of(spec.metrics().begin(), spec.metrics().end(), needs_no_pods)) {
    (field / "metrics")
        .Forbidden(
            "must specify at least one Object or External metric to support scaling to zero "
            "replicas");
  }
  if (!spec.has_behavior()) return;
  ValidateScalingRules(spec.behavior().scale_up(), field / "behavior" / "scaleUp");
  ValidateScalingRules(spec.behavior().scale_down(), field / "behavior" / "scaleDown");
}

// `tolerance` is behind a feature that is off in Kubernetes 1.34.
void DropTolerances(Autoscaler& autoscaler, const Autoscaler* old) {
  if (!autoscaler.spec().has_behavior()) return;
  if (old != nullptr && (old->spec().behavior().scale_up().has_tolerance() ||
                         old->spec().behavior().scale_down().has_tolerance())) {
    return;
  }
  v2::HorizontalPodAutoscalerBehavior& behavior = *autoscaler.mutable_spec()->mutable_behavior();
  behavior.mutable_scale_up()->clear_tolerance();
  behavior.mutable_scale_down()->clear_tolerance();
}

std::string MetricAmount(bool known, const meta::v1::Quantity& amount) {
  return known ? AmountOf(amount).ToString() : "<unknown>";
}

// "current/target", by whichever measure the target has.
std::string FormatProgress(const v2::MetricValueStatus& current, const v2::MetricTarget& target,
                           std::string_view average_suffix = {}) {
  if (target.has_average_value()) {
    return Cat(MetricAmount(current.has_average_value(), current.average_value()), "/",
               MetricAmount(true, target.average_value()), average_suffix);
  }
  if (target.has_value()) {
    return Cat(MetricAmount(current.has_value(), current.value()), "/",
               MetricAmount(true, target.value()));
  }
  return Cat(
      current.has_average_utilization() ? Cat(current.average_utilization(), "%") : "<unknown>",
      "/", target.average_utilization(), "%");
}

std::string FormatMetric(const v2::MetricSpec& spec, const v2::MetricStatus& status) {
  if (spec.has_external()) {
    return FormatProgress(status.external().current(), spec.external().target(), " (avg)");
  }
  if (spec.has_object()) {
    return FormatProgress(status.object().current(), spec.object().target(), " (avg)");
  }
  if (spec.has_pods()) return FormatProgress(status.pods().current(), spec.pods().target());
  if (spec.has_resource()) {
    return Cat(spec.resource().name(), ": ",
               FormatProgress(status.resource().current(), spec.resource().target()));
  }
  return Cat(
      spec.container_resource().name(), ": ",
      FormatProgress(status.container_resource().current(), spec.container_resource().target()));
}

Value TargetsCell(const Autoscaler& autoscaler) {
  constexpr int kShown = 2;
  const auto& metrics = autoscaler.spec().metrics();
  const auto& current = autoscaler.status().current_metrics();
  std::string text;
  for (int i = 0; i < std::min(metrics.size(), kShown); ++i) {
    Append(text, i > 0 ? ", " : "",
           FormatMetric(metrics[i],
                        i < current.size() ? current[i] : v2::MetricStatus::default_instance()));
  }
  if (metrics.size() > kShown) Append(text, " + ", metrics.size() - kShown, " more...");
  return text;
}

Value ReferenceCell(const Autoscaler& autoscaler) {
  const v2::CrossVersionObjectReference& target = autoscaler.spec().scale_target_ref();
  return Cat(target.kind(), "/", target.name());
}

}  // namespace

ResourceDefinition DefineAutoscalers() {
  using T = Autoscaler;
  return Resource<T>{
      .status_subresource = true,
      .style = ResourceStyle::kBuiltin,
      .write = {.prepare = DropTolerances, .validate = ValidateAutoscaler},
      .table = {NameColumn(),
                {{"Reference"}, ReferenceCell},
                {{"Targets"}, TargetsCell},
                {{"MinPods"}, [](const T& a) { return Cat(a.spec().min_replicas()); }},
                {{"MaxPods"}, [](const T& a) { return a.spec().max_replicas(); }},
                {{"Replicas"}, [](const T& a) { return a.status().current_replicas(); }},
                AgeColumn()},
  };
}

absl::Status AddAutoscalers(Catalog& catalog) {
  using T = Autoscaler;
  KEELSON_RETURN_IF_ERROR(catalog.Add(DefineAutoscalers()));
  catalog.AddView(KindOf<T>(), KindOf<autoscaling::v1::HorizontalPodAutoscaler>());
  return absl::OkStatus();
}

}  // namespace keelson::resources
