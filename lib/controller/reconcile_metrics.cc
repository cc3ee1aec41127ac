// SPDX-License-Identifier: Apache-2.0
#include "controller/reconcile_metrics.h"

#include <algorithm>

#include "base/own_metrics.h"
#include "base/utf8.h"

namespace keelson::controller {

ReconcileMetrics::ReconcileMetrics(MetricRegistry& registry, const ObjectController& description) {
  const MetricLabels labels = {{"controller", RepairUtf8(description.name)}};
  const auto total = [&](const char* result) {
    MetricLabels with_result = labels;
    with_result["result"] = result;
    return OwnCounter(registry, "controller_runtime_reconcile_total", "Reconciles, by result.",
                      with_result);
  };
  done_ = total("success");
  postponed_ = total("requeue_after");
  failed_ = total("error");
  errors_ = OwnCounter(registry, "controller_runtime_reconcile_errors_total",
                       "Reconciles that failed.", labels);
  terminal_errors_ = OwnCounter(registry, "controller_runtime_terminal_reconcile_errors_total",
                                "Reconciles that failed, and are not retried.", labels);
  seconds_ = OwnHistogram(registry, "controller_runtime_reconcile_time_seconds",
                          "How long reconciles took.", RequestLatencyBounds(), labels);
  active_ =
      OwnGauge(registry, "controller_runtime_active_workers", "Reconciles under way.", labels);
  workers_ = OwnGauge(registry, "controller_runtime_max_concurrent_reconciles",
                      "How many reconciles can be under way.", labels);
  workers_->Set(std::max(description.options.workers, 1));
}

void ReconcileMetrics::End(const absl::StatusOr<Next>& outcome, absl::Duration took) const {
  active_->Add(-1);
  seconds_->Observe(absl::ToDoubleSeconds(took));
  if (outcome.ok() || IsNotYet(outcome.status())) {
    (outcome.ok() && outcome->delay() == absl::InfiniteDuration() ? done_ : postponed_)->Add();
    return;
  }
  failed_->Add();
  errors_->Add();
  if (IsTerminal(outcome.status())) terminal_errors_->Add();
}

}  // namespace keelson::controller
