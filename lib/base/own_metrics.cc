// SPDX-License-Identifier: Apache-2.0
#include "base/own_metrics.h"

#include <utility>

namespace keelson {

std::shared_ptr<Counter> OwnCounter(MetricRegistry& metrics, std::string_view name,
                                    std::string_view help, const MetricLabels& labels) {
  auto made = metrics.MakeCounter(name, help, labels);
  return made.ok() ? *std::move(made) : std::make_shared<Counter>();
}

std::shared_ptr<Gauge> OwnGauge(MetricRegistry& metrics, std::string_view name,
                                std::string_view help, const MetricLabels& labels) {
  auto made = metrics.MakeGauge(name, help, labels);
  return made.ok() ? *std::move(made) : std::make_shared<Gauge>();
}

std::shared_ptr<Histogram> OwnHistogram(MetricRegistry& metrics, std::string_view name,
                                        std::string_view help, const std::vector<double>& bounds,
                                        const MetricLabels& labels) {
  auto made = metrics.MakeHistogram(name, help, bounds, labels);
  return made.ok() ? *std::move(made) : std::make_shared<Histogram>(bounds);
}

std::vector<double> RequestLatencyBounds() {
  return {0.00005, 0.0002, 0.001, 0.005, 0.025, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 1,  1.25,
          1.5,     2,      3,     4,     5,     6,    8,   10,  15,  20,  30,  45, 60};
}

}  // namespace keelson
