// SPDX-License-Identifier: Apache-2.0
#include "controller/informer_metrics.h"

#include <string>
#include <utility>

#include "base/own_metrics.h"

namespace keelson::controller {

InformerMetrics::InformerMetrics(const ObjectApi& api) {
  MetricRegistry& registry = *api.client().options().metrics;
  const Kind& kind = api.kind();
  MetricLabels labels = {
      {"resource", kind.group_resource().ToString()},
      {"namespace", api.namespace_name()},
      {"type", kind.prototype == nullptr ? std::string("Unstructured")
                                         : std::string(kind.prototype->GetDescriptor()->name())}};
  objects_ = OwnGauge(registry, "keelson_informer_objects", "Objects in the cache.", labels);
  synced_ = OwnGauge(registry, "keelson_informer_synced", "1 once the first list is done.", labels);
  watch_restarts_ = OwnCounter(registry, "keelson_informer_watch_restarts_total",
                               "Watches that ended, or did not open.", labels);
  errors_ = OwnCounter(registry, "keelson_informer_errors_total",
                       "Requests, decodings and transforms that failed.", labels);
  const auto lists = [&](const char* mode) {
    labels["mode"] = mode;
    return OwnCounter(registry, "keelson_informer_lists_total", "Lists that were finished.",
                      labels);
  };
  streamed_lists_ = lists("stream");
  paged_lists_ = lists("pages");
}

InformerMetrics::~InformerMetrics() {
  objects_->Add(static_cast<double>(-shown_objects_));
  if (shown_synced_) synced_->Add(-1);
}

void InformerMetrics::ShowSynced(std::int64_t objects) {
  objects_->Add(static_cast<double>(objects - std::exchange(shown_objects_, objects)));
  if (!std::exchange(shown_synced_, true)) synced_->Add(1);
}

}  // namespace keelson::controller
