// SPDX-License-Identifier: Apache-2.0
#include "client/request_metrics.h"

#include <iterator>
#include <utility>

#include "base/own_metrics.h"
#include "base/strings.h"
#include "base/utf8.h"

namespace keelson::client_internal {
namespace {

std::string CodeLabel(int code) { return code == 0 ? "<error>" : Cat(code); }

}  // namespace

RequestMetrics::RequestMetrics(std::shared_ptr<MetricRegistry> registry, std::string_view host)
    : registry_(std::move(registry)), host_(RepairUtf8(host)) {}

void RequestMetrics::CountAttempt(std::string_view method, int code, bool is_retry) {
  Method& series = Find(method);
  const std::lock_guard lock(mutex_);
  Outcome& outcome = Find(series, code);
  outcome.requests->Add();
  if (!is_retry) return;
  if (outcome.retries == nullptr) {
    outcome.retries = OwnCounter(
        *registry_, "rest_client_request_retries_total", "Requests that were sent again.",
        {{"code", CodeLabel(code)}, {"host", host_}, {"verb", std::string(series.name)}});
  }
  outcome.retries->Add();
}

void RequestMetrics::ObserveDuration(std::string_view method, double seconds) {
  Method& series = Find(method);
  const std::lock_guard lock(mutex_);
  if (series.duration == nullptr) {
    series.duration = OwnHistogram(*registry_, "rest_client_request_duration_seconds",
                                   "How long requests took, with their retries.",
                                   {0.005, 0.025, 0.1, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60},
                                   {{"host", host_}, {"verb", std::string(series.name)}});
  }
  series.duration->Observe(seconds);
}

RequestMetrics::Method& RequestMetrics::Find(std::string_view method) {
  for (Method& known : methods_) {
    if (known.name == method) return known;
  }
  return *std::rbegin(methods_);
}

RequestMetrics::Outcome& RequestMetrics::Find(Method& method, int code) {
  for (Outcome& outcome : method.outcomes) {
    if (outcome.code == code) return outcome;
  }
  const MetricLabels labels = {
      {"code", CodeLabel(code)}, {"host", host_}, {"method", std::string(method.name)}};
  method.outcomes.push_back({.code = code,
                             .requests = OwnCounter(*registry_, "rest_client_requests_total",
                                                    "Requests sent, retries too.", labels)});
  return method.outcomes.back();
}

}  // namespace keelson::client_internal
