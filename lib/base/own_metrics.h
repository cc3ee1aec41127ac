// SPDX-License-Identifier: Apache-2.0
//
// The library's own series. Its work must go on even if a user has taken one's name, so each of
// these falls back on a series that no scrape shows.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "keelson/base/metrics.h"

namespace keelson {

std::shared_ptr<Counter> OwnCounter(MetricRegistry& metrics, std::string_view name,
                                    std::string_view help, const MetricLabels& labels);
std::shared_ptr<Gauge> OwnGauge(MetricRegistry& metrics, std::string_view name,
                                std::string_view help, const MetricLabels& labels);
std::shared_ptr<Histogram> OwnHistogram(MetricRegistry& metrics, std::string_view name,
                                        std::string_view help, const std::vector<double>& bounds,
                                        const MetricLabels& labels);

// In seconds: kube-apiserver's, and some below its first, as most requests here take less.
std::vector<double> RequestLatencyBounds();

}  // namespace keelson
