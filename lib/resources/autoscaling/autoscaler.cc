// SPDX-License-Identifier: Apache-2.0
#include "api/autoscaling/autoscaler.h"

#include <algorithm>

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/rules/field.h"
#include "keelson/server/resource.h"
#include "resources/autoscaling/autoscaling.h"

namespace keelson::resources {
namespace {

namespace v2 = autoscaling::v2;
using Autoscaler = v2::HorizontalPodAutoscaler;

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
  return known ? rules::AmountOf(amount).ToString() : "<unknown>";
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

absl::Status AddAutoscalers(Catalog& catalog) {
  using T = Autoscaler;
  KEELSON_RETURN_IF_ERROR(catalog.Add(Resource<T>{
      .status_subresource = true,
      .style = ResourceStyle::kBuiltin,
      .write = {.prepare = DropTolerances, .validate = rules::ValidateAutoscaler},
      .table = {NameColumn(),
                {{"Reference"}, ReferenceCell},
                {{"Targets"}, TargetsCell},
                {{"MinPods"}, [](const T& a) { return Cat(a.spec().min_replicas()); }},
                {{"MaxPods"}, [](const T& a) { return a.spec().max_replicas(); }},
                {{"Replicas"}, [](const T& a) { return a.status().current_replicas(); }},
                AgeColumn()},
  }));
  catalog.AddView(KindOf<T>(), KindOf<autoscaling::v1::HorizontalPodAutoscaler>());
  return absl::OkStatus();
}

}  // namespace keelson::resources
