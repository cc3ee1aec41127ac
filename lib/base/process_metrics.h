// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <optional>
#include <span>
#include <string_view>

namespace keelson {

// One of the series about their process that all Prometheus clients have.
struct ProcessMetric {
  std::string_view name;
  std::string_view help;
  bool is_counter;
  // Nothing if the system does not tell.
  std::optional<double> (*read)();
};

std::span<const ProcessMetric> ProcessMetrics();

}  // namespace keelson
