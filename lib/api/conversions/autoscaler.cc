// SPDX-License-Identifier: Apache-2.0
//
// The annotations hold JSON in v1's layout, so the metrics are converted as JSON: a table says
// where each version keeps each field.
#include <algorithm>
#include <array>
#include <span>

#include "absl/strings/str_split.h"
#include "api/conversions/conversions.h"
#include "base/strings.h"
#include "keelson/api/autoscaling/v1/types.pb.h"
#include "keelson/base/json.h"
#include "keelson/base/status_macros.h"
#include "keelson/runtime/encoding.h"

namespace keelson::api {
namespace {

namespace v1 = autoscaling::v1;
namespace v2 = autoscaling::v2;

constexpr char kMetricsAnnotation[] = "autoscaling.alpha.kubernetes.io/metrics";
constexpr char kCurrentMetricsAnnotation[] = "autoscaling.alpha.kubernetes.io/current-metrics";
constexpr char kConditionsAnnotation[] = "autoscaling.alpha.kubernetes.io/conditions";
constexpr char kBehaviorAnnotation[] = "autoscaling.alpha.kubernetes.io/behavior";

struct MovedField {
  std::string_view in_v1;
  std::string_view in_v2;
};

// A spec has only the targets, and a status only the current values.
constexpr auto kMetricFields = std::to_array<MovedField>({
    {"type", "type"},
    {"object.target", "object.describedObject"},
    {"object.metricName", "object.metric.name"},
    {"object.selector", "object.metric.selector"},
    {"object.targetValue", "object.target.value"},
    {"object.averageValue", "object.target.averageValue"},
    {"object.currentValue", "object.current.value"},
    {"object.averageValue", "object.current.averageValue"},
    {"pods.metricName", "pods.metric.name"},
    {"pods.selector", "pods.metric.selector"},
    {"pods.targetAverageValue", "pods.target.averageValue"},
    {"pods.currentAverageValue", "pods.current.averageValue"},
    {"resource.name", "resource.name"},
    {"resource.targetAverageUtilization", "resource.target.averageUtilization"},
    {"resource.targetAverageValue", "resource.target.averageValue"},
    {"resource.currentAverageUtilization", "resource.current.averageUtilization"},
    {"resource.currentAverageValue", "resource.current.averageValue"},
    {"containerResource.name", "containerResource.name"},
    {"containerResource.container", "containerResource.container"},
    {"containerResource.targetAverageUtilization", "containerResource.target.averageUtilization"},
    {"containerResource.targetAverageValue", "containerResource.target.averageValue"},
    {"containerResource.currentAverageUtilization", "containerResource.current.averageUtilization"},
    {"containerResource.currentAverageValue", "containerResource.current.averageValue"},
    {"external.metricName", "external.metric.name"},
    {"external.metricSelector", "external.metric.selector"},
    {"external.targetValue", "external.target.value"},
    {"external.targetAverageValue", "external.target.averageValue"},
    {"external.currentValue", "external.current.value"},
    {"external.currentAverageValue", "external.current.averageValue"},
});

constexpr auto kConditionFields = std::to_array<MovedField>({
    {"type", "type"},
    {"status", "status"},
    {"lastTransitionTime", "lastTransitionTime"},
    {"reason", "reason"},
    {"message", "message"},
});

void CopyPath(const Value& from, std::string_view from_path, Value& to, std::string_view to_path) {
  const Value* source = &from;
  for (const absl::string_view key : absl::StrSplit(ToAbsl(from_path), '.')) {
    source = &(*source)[ToStd(key)];
  }
  if (source->is_null()) return;
  Value* place = &to;
  for (const absl::string_view key : absl::StrSplit(ToAbsl(to_path), '.')) {
    place = &place->mutable_map()[ToStd(key)];
  }
  *place = *source;
}

// Writes the items as a JSON list of `V1`, unless there are none.
template <typename V1, typename V2>
absl::Status WriteList(const google::protobuf::RepeatedPtrField<V2>& items,
                       std::span<const MovedField> fields, const char* key, ObjectMeta& metadata) {
  std::string text;
  for (const V2& item : items) {
    const Value from = ToValue(item);
    Value to = Value::Map();
    for (const MovedField& moved : fields) CopyPath(from, moved.in_v2, to, moved.in_v1);
    V1 converted;
    KEELSON_RETURN_IF_ERROR(FromValue(to, converted));
    Append(text, text.empty() ? "[" : ",", ToJson(converted));
  }
  if (!text.empty()) (*metadata.mutable_annotations())[key] = text + "]";
  return absl::OkStatus();
}

// Null if it is absent or malformed.
Value JsonAnnotation(const ObjectMeta& metadata, const char* key) {
  const auto found = metadata.annotations().find(key);
  if (found == metadata.annotations().end()) return nullptr;
  return ParseJson(found->second).value_or(Value());
}

// Replaces `items` if the annotation is a JSON list of `V1`.
template <typename V1, typename V2>
void ReadList(const ObjectMeta& metadata, const char* key, std::span<const MovedField> fields,
              google::protobuf::RepeatedPtrField<V2>& items) {
  const Value list = JsonAnnotation(metadata, key);
  if (!list.is_array()) return;
  google::protobuf::RepeatedPtrField<V2> result;
  for (const Value& item : list.as_array()) {
    V1 decoded;
    if (!FromValue(item, decoded).ok()) return;
    const Value from = ToValue(decoded);
    Value to = Value::Map();
    for (const MovedField& moved : fields) CopyPath(from, moved.in_v1, to, moved.in_v2);
    if (!FromValue(to, *result.Add()).ok()) return;
  }
  items = std::move(result);
}

// In v1, the type of a target follows from the values that it has.
void InferTargetTypes(v2::MetricSpec& metric) {
  const auto infer = [](v2::MetricTarget& target, bool total) {
    target.set_type(target.has_average_utilization() ? "Utilization"
                    : total                          ? "Value"
                                                     : "AverageValue");
  };
  if (metric.has_object()) {
    infer(*metric.mutable_object()->mutable_target(),
          !metric.object().target().has_average_value());
  }
  if (metric.has_external()) {
    infer(*metric.mutable_external()->mutable_target(), metric.external().target().has_value());
  }
  if (metric.has_pods()) infer(*metric.mutable_pods()->mutable_target(), false);
  if (metric.has_resource()) infer(*metric.mutable_resource()->mutable_target(), false);
  if (metric.has_container_resource()) {
    infer(*metric.mutable_container_resource()->mutable_target(), false);
  }
}

// The behavior's annotation has capitalised keys, and null for whatever is unset.
std::string ScalingRulesText(bool present, const v2::HPAScalingRules& scaling) {
  if (!present) return "null";
  const Value json = ToValue(scaling);
  std::string policies;
  for (const v2::HPAScalingPolicy& policy : scaling.policies()) {
    Append(policies, policies.empty() ? "[" : ",", R"({"Type":)", ToJson(Value(policy.type())),
           R"(,"Value":)", policy.value(), R"(,"PeriodSeconds":)", policy.period_seconds(), "}");
  }
  return Cat(R"({"StabilizationWindowSeconds":)", ToJson(json["stabilizationWindowSeconds"]),
             R"(,"SelectPolicy":)", ToJson(json["selectPolicy"]), R"(,"Policies":)",
             policies.empty() ? "null" : policies + "]", R"(,"Tolerance":)",
             ToJson(json["tolerance"]), "}");
}

Value WithLowerCaseInitials(const Value& value) {
  if (value.is_array()) {
    Value::Array items;
    for (const Value& item : value.as_array()) items.push_back(WithLowerCaseInitials(item));
    return items;
  }
  if (!value.is_map()) return value;
  Value::Map members;
  for (const auto& [key, member] : value.as_map()) {
    std::string name(key);
    if (!name.empty()) name.front() = absl::ascii_tolower(name.front());
    members[name] = WithLowerCaseInitials(member);
  }
  return members;
}

void ReadBehavior(const ObjectMeta& metadata, v2::HorizontalPodAutoscalerSpec& spec) {
  v2::HorizontalPodAutoscalerBehavior behavior;
  const Value json = WithLowerCaseInitials(JsonAnnotation(metadata, kBehaviorAnnotation));
  if (FromValue(json, behavior).ok() && (behavior.has_scale_up() || behavior.has_scale_down())) {
    *spec.mutable_behavior() = std::move(behavior);
  }
}

template <typename From, typename To>
void CopySharedFields(const From& from, To& to) {
  *to.mutable_metadata() = from.metadata();
  DropV1Annotations(*to.mutable_metadata());
  auto& spec = *to.mutable_spec();
  auto& target = *spec.mutable_scale_target_ref();
  target.set_api_version(from.spec().scale_target_ref().api_version());
  target.set_kind(from.spec().scale_target_ref().kind());
  target.set_name(from.spec().scale_target_ref().name());
  if (from.spec().has_min_replicas()) spec.set_min_replicas(from.spec().min_replicas());
  spec.set_max_replicas(from.spec().max_replicas());
  auto& status = *to.mutable_status();
  if (from.status().has_observed_generation()) {
    status.set_observed_generation(from.status().observed_generation());
  }
  if (from.status().has_last_scale_time()) {
    *status.mutable_last_scale_time() = from.status().last_scale_time();
  }
  status.set_current_replicas(from.status().current_replicas());
  status.set_desired_replicas(from.status().desired_replicas());
}

template <typename Metric>
bool IsCpu(const Metric& metric) {
  return metric.type() == "Resource" && metric.resource().name() == "cpu";
}

absl::Status AutoscalerToV1(const v2::HorizontalPodAutoscaler& from,
                            v1::HorizontalPodAutoscaler& to) {
  CopySharedFields(from, to);
  google::protobuf::RepeatedPtrField<v2::MetricSpec> others;
  for (const v2::MetricSpec& metric : from.spec().metrics()) {
    const v2::MetricTarget& target = metric.resource().target();
    if (!IsCpu(metric) || !target.has_average_utilization()) {
      *others.Add() = metric;
    } else if (!to.spec().has_target_cpu_utilization_percentage()) {
      to.mutable_spec()->set_target_cpu_utilization_percentage(target.average_utilization());
    }
  }
  for (const v2::MetricStatus& metric : from.status().current_metrics()) {
    const v2::MetricValueStatus& current = metric.resource().current();
    if (IsCpu(metric) && current.has_average_utilization()) {
      to.mutable_status()->set_current_cpu_utilization_percentage(current.average_utilization());
    }
  }
  ObjectMeta& metadata = *to.mutable_metadata();
  if (from.spec().has_behavior()) {
    const v2::HorizontalPodAutoscalerBehavior& behavior = from.spec().behavior();
    (*metadata.mutable_annotations())[kBehaviorAnnotation] =
        Cat(R"({"ScaleUp":)", ScalingRulesText(behavior.has_scale_up(), behavior.scale_up()),
            R"(,"ScaleDown":)", ScalingRulesText(behavior.has_scale_down(), behavior.scale_down()),
            "}");
  }
  KEELSON_RETURN_IF_ERROR(
      WriteList<v1::MetricSpec>(others, kMetricFields, kMetricsAnnotation, metadata));
  KEELSON_RETURN_IF_ERROR(WriteList<v1::MetricStatus>(
      from.status().current_metrics(), kMetricFields, kCurrentMetricsAnnotation, metadata));
  return WriteList<v1::HorizontalPodAutoscalerCondition>(
      from.status().conditions(), kConditionFields, kConditionsAnnotation, metadata);
}

absl::Status AutoscalerToV2(const v1::HorizontalPodAutoscaler& from,
                            v2::HorizontalPodAutoscaler& to) {
  CopySharedFields(from, to);
  const ObjectMeta& metadata = from.metadata();
  google::protobuf::RepeatedPtrField<v2::MetricSpec>& metrics =
      *to.mutable_spec()->mutable_metrics();
  ReadList<v1::MetricSpec>(metadata, kMetricsAnnotation, kMetricFields, metrics);
  for (v2::MetricSpec& metric : metrics) InferTargetTypes(metric);
  if (from.spec().has_target_cpu_utilization_percentage()) {
    *metrics.Add() = CpuMetric(from.spec().target_cpu_utilization_percentage());
  }
  ReadBehavior(metadata, *to.mutable_spec());

  v2::HorizontalPodAutoscalerStatus& status = *to.mutable_status();
  if (from.status().has_current_cpu_utilization_percentage()) {
    v2::MetricStatus& cpu = *status.add_current_metrics();
    cpu.set_type("Resource");
    cpu.mutable_resource()->set_name("cpu");
    cpu.mutable_resource()->mutable_current()->set_average_utilization(
        from.status().current_cpu_utilization_percentage());
  }
  ReadList<v1::MetricStatus>(metadata, kCurrentMetricsAnnotation, kMetricFields,
                             *status.mutable_current_metrics());
  ReadList<v1::HorizontalPodAutoscalerCondition>(metadata, kConditionsAnnotation, kConditionFields,
                                                 *status.mutable_conditions());
  DefaultAutoscaler(to);
  return absl::OkStatus();
}

}  // namespace

void DropV1Annotations(ObjectMeta& metadata) {
  if (metadata.annotations().empty()) return;
  for (const char* key : {kMetricsAnnotation, kCurrentMetricsAnnotation, kConditionsAnnotation,
                          kBehaviorAnnotation}) {
    metadata.mutable_annotations()->erase(key);
  }
}

v2::MetricSpec CpuMetric(std::int32_t percent) {
  v2::MetricSpec metric;
  metric.set_type("Resource");
  metric.mutable_resource()->set_name("cpu");
  metric.mutable_resource()->mutable_target()->set_type("Utilization");
  metric.mutable_resource()->mutable_target()->set_average_utilization(percent);
  return metric;
}

void AddAutoscalerConversions(Scheme::Builder& builder) {
  builder.AddConversion<v1::HorizontalPodAutoscaler, v2::HorizontalPodAutoscaler>(AutoscalerToV2);
  builder.AddConversion<v2::HorizontalPodAutoscaler, v1::HorizontalPodAutoscaler>(AutoscalerToV1);
}

}  // namespace keelson::api
