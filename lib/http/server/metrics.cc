// SPDX-License-Identifier: Apache-2.0
#include "keelson/http/metrics.h"

#include <utility>

namespace keelson::http {
namespace {

class MetricsHandler final : public Handler {
 public:
  explicit MetricsHandler(std::shared_ptr<const MetricRegistry> metrics)
      : metrics_(std::move(metrics)) {}

  Response Handle(const Context& ctx, Request request) override {
    if (request.method != "GET" && request.method != "HEAD") {
      Response refusal = Refuse(request, 405, "metrics can only be read");
      refusal.headers.Add("Allow", "GET, HEAD");
      return refusal;
    }
    return {.headers = {{"Content-Type", "text/plain; version=0.0.4; charset=utf-8"}},
            .body = metrics_->Scrape(ctx)};
  }

 private:
  const std::shared_ptr<const MetricRegistry> metrics_;
};

}  // namespace

std::shared_ptr<Handler> MakeMetricsHandler(std::shared_ptr<const MetricRegistry> metrics) {
  return std::make_shared<MetricsHandler>(std::move(metrics));
}

}  // namespace keelson::http
