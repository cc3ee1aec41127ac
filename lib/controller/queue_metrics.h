// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <string>

#include "keelson/base/metrics.h"

namespace keelson::controller {

// client-go's series for one work queue. Queues of one name add up.
struct QueueMetrics {
  QueueMetrics(MetricRegistry& registry, const std::string& name);

  std::shared_ptr<Gauge> depth;
  std::shared_ptr<Counter> adds;
  std::shared_ptr<Counter> retries;
  std::shared_ptr<Histogram> queue_duration;
  std::shared_ptr<Histogram> work_duration;
};

}  // namespace keelson::controller
