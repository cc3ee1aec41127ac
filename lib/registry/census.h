// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "keelson/base/metrics.h"
#include "registry/watch_cache.h"

namespace keelson::registry {

// The caches of one registry that are still in use. Thread-safe.
class Census {
 public:
  void Add(const std::shared_ptr<WatchCache>& cache);
  std::vector<std::shared_ptr<WatchCache>> Alive() const;

  // Sets a gauge of objects for each resource that is not retired, and lets the other gauges go.
  // It loads no cache: `storage` is asked in place of one that has not been used yet.
  void CountObjects(const Context& ctx, Storage& storage, MetricRegistry& metrics);

 private:
  mutable std::mutex mutex_;
  std::vector<std::weak_ptr<WatchCache>> caches_;
  std::vector<std::shared_ptr<Gauge>> gauges_;
};

}  // namespace keelson::registry
