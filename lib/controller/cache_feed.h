// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>

#include "controller/cache_state.h"
#include "controller/informer_metrics.h"
#include "keelson/controller/informer.h"

namespace keelson::controller {

// Takes what a server says of one namespace into its part of a cache, the log and the metrics. For
// one thread.
class CacheFeed {
 public:
  // `ending` is as for ObjectInformer::Run.
  CacheFeed(ObjectApi api, const InformerOptions& options, CacheState& cache, std::size_t part,
            std::stop_token ending);

  const ObjectApi& api() const { return api_; }
  const InformerMetrics& metrics() const { return metrics_; }
  // Where a watch would resume. Empty until the first list has ended.
  const std::string& version() const { return version_; }

  // A list that never ends removes nothing, and leaves the version as it was.
  void BeginList();
  void Put(Object object);
  void EndList(std::string version, bool streamed);

  void Take(WatchEvent<Object> event);
  // In a list, or in an event's place.
  void TakeUnreadable(const UnreadableObject& object);

  // Whether the first page of a list is of the history that the cache has followed.
  bool IsContinuedBy(const ObjectList<Object>& sample) const;

  // Counts and logs a failure, which those who wait for the cache are told of too.
  void Report(std::string_view what, const absl::Status& error,
              LogLevel level = LogLevel::kWarning);
  void Log(LogLevel level, std::string_view message, LogField detail) const;

 private:
  void Reach(std::string version);
  std::shared_ptr<const Object> Trimmed(Object object);

  const ObjectApi api_;
  const InformerOptions& options_;
  CacheState& cache_;
  const std::size_t part_;
  const std::stop_token ending_;
  InformerMetrics metrics_;
  std::string version_;
  bool listing_ = false;
};

}  // namespace keelson::controller
