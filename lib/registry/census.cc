// SPDX-License-Identifier: Apache-2.0
#include "registry/census.h"

#include <utility>

#include "base/own_metrics.h"

namespace keelson::registry {
namespace {

// A scrape must still answer while the storage is out of reach.
constexpr absl::Duration kCensusTimeout = absl::Seconds(2);
constexpr double kUnknownCount = -1;

double ObjectsOf(const Context& ctx, WatchCache& cache, Storage& storage) {
  if (cache.loaded()) {
    return cache.Drain(ctx).ok() ? static_cast<double>(cache.size()) : kUnknownCount;
  }
  const auto page = storage.Range(ctx, {.prefix = cache.stored().Prefix(), .limit = 1});
  if (!page.ok()) return kUnknownCount;
  return static_cast<double>(page->records.size()) + static_cast<double>(page->remaining);
}

}  // namespace

void Census::Add(const std::shared_ptr<WatchCache>& cache) {
  const std::lock_guard lock(mutex_);
  std::erase_if(caches_, [](const auto& other) { return other.expired(); });
  caches_.push_back(cache);
}

std::vector<std::shared_ptr<WatchCache>> Census::Alive() const {
  std::vector<std::shared_ptr<WatchCache>> alive;
  const std::lock_guard lock(mutex_);
  for (const auto& weak : caches_) {
    if (auto cache = weak.lock()) alive.push_back(std::move(cache));
  }
  return alive;
}

void Census::CountObjects(const Context& ctx, Storage& storage, MetricRegistry& metrics) {
  constexpr std::string_view kHelp = "Stored objects, or -1 if the storage did not answer.";
  const Context limited = ctx.WithTimeout(kCensusTimeout);
  std::vector<std::shared_ptr<Gauge>> gauges;
  for (const auto& cache : Alive()) {
    if (cache->retired()) continue;
    const GroupResource name = cache->stored().kind().group_resource();
    const double count = ObjectsOf(limited, *cache, storage);
    for (const auto& gauge :
         {OwnGauge(metrics, "apiserver_storage_objects", kHelp, {{"resource", name.ToString()}}),
          OwnGauge(metrics, "apiserver_resource_objects", kHelp,
                   {{"group", name.group}, {"resource", name.resource}})}) {
      gauge->Set(count);
      gauges.push_back(gauge);
    }
  }
  const std::lock_guard lock(mutex_);
  gauges_ = std::move(gauges);
}

}  // namespace keelson::registry
