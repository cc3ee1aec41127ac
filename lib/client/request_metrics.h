// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "keelson/base/metrics.h"

namespace keelson::client_internal {

// client-go's series for the requests to one server. Each is made at its first use, and any method
// that Kubernetes does not have counts as "other". Thread-safe.
class RequestMetrics {
 public:
  RequestMetrics(std::shared_ptr<MetricRegistry> registry, std::string_view host);

  // `code` is 0 when no reply came.
  void CountAttempt(std::string_view method, int code, bool is_retry);
  void ObserveDuration(std::string_view method, double seconds);

 private:
  struct Outcome {
    int code;
    std::shared_ptr<Counter> requests;
    std::shared_ptr<Counter> retries;
  };
  struct Method {
    std::string_view name;
    std::shared_ptr<Histogram> duration;
    std::vector<Outcome> outcomes;
  };

  Method& Find(std::string_view method);
  Outcome& Find(Method& method, int code);

  const std::shared_ptr<MetricRegistry> registry_;
  const std::string host_;
  std::mutex mutex_;
  Method methods_[7] = {{"GET"}, {"PUT"}, {"POST"}, {"PATCH"}, {"DELETE"}, {"HEAD"}, {"other"}};
};

}  // namespace keelson::client_internal
