// SPDX-License-Identifier: Apache-2.0
//
// Prometheus' text format, 0.0.4.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "keelson/base/metrics.h"

namespace keelson::metric_text {

// InvalidArgument: the format cannot hold these.
absl::Status CheckFamily(std::string_view name, std::string_view help);
// `a="1",b="2"`. InvalidArgument: the format cannot hold one of them.
absl::StatusOr<std::string> FormatLabels(const MetricLabels& labels);

void AppendHeading(std::string& out, std::string_view name, std::string_view help,
                   std::string_view type);
// `labels` come from FormatLabels.
void AppendSample(std::string& out, std::string_view name, std::string_view labels, double value);
void AppendSamples(std::string& out, std::string_view name, std::string_view labels,
                   const Histogram& histogram);

}  // namespace keelson::metric_text
