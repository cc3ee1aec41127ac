// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "keelson/base/metrics.h"
#include "keelson/controller/controller.h"

namespace keelson::controller {

// One controller's series, under controller-runtime's names, which dashboards know. Thread-safe.
class ReconcileMetrics {
 public:
  ReconcileMetrics(MetricRegistry& registry, const ObjectController& description);

  void Begin() const { active_->Add(1); }
  void End(const absl::StatusOr<Next>& outcome, absl::Duration took) const;

 private:
  std::shared_ptr<Counter> done_;
  std::shared_ptr<Counter> postponed_;
  std::shared_ptr<Counter> failed_;
  std::shared_ptr<Counter> errors_;
  std::shared_ptr<Counter> terminal_errors_;
  std::shared_ptr<Histogram> seconds_;
  std::shared_ptr<Gauge> active_;
  std::shared_ptr<Gauge> workers_;
};

}  // namespace keelson::controller
