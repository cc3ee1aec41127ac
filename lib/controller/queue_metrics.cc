// SPDX-License-Identifier: Apache-2.0
#include "controller/queue_metrics.h"

#include <vector>

#include "base/own_metrics.h"
#include "base/utf8.h"

namespace keelson::controller {

QueueMetrics::QueueMetrics(MetricRegistry& registry, const std::string& name) {
  const MetricLabels labels = {{"name", RepairUtf8(name)}};
  const std::vector<double> bounds = {1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.1, 1, 10, 100};
  depth = OwnGauge(registry, "workqueue_depth", "Keys that wait for a worker.", labels);
  adds = OwnCounter(registry, "workqueue_adds_total", "Keys queued, without duplicates.", labels);
  retries = OwnCounter(registry, "workqueue_retries_total", "Work that failed.", labels);
  queue_duration = OwnHistogram(registry, "workqueue_queue_duration_seconds",
                                "How long keys waited for a worker.", bounds, labels);
  work_duration = OwnHistogram(registry, "workqueue_work_duration_seconds",
                               "How long the work on a key took.", bounds, labels);
}

}  // namespace keelson::controller
