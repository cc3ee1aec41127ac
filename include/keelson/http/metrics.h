// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>

#include "keelson/base/metrics.h"
#include "keelson/http/message.h"

namespace keelson::http {

// Answers a GET or a HEAD, of any path, with a scrape of `metrics`, which must not be null. It asks
// for no credentials. For a program with no API server, such as a controller: an ApiServer has its
// own /metrics.
std::shared_ptr<Handler> MakeMetricsHandler(std::shared_ptr<const MetricRegistry> metrics);

}  // namespace keelson::http
