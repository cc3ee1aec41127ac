// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <memory>

#include "keelson/base/metrics.h"
#include "keelson/client/object_api.h"

namespace keelson::controller {

// The series of one namespace of an informer, in its client's registry. Informers with the same
// labels add up. For one thread at a time.
class InformerMetrics {
 public:
  explicit InformerMetrics(const ObjectApi& api);
  InformerMetrics(const InformerMetrics&) = delete;
  ~InformerMetrics();

  void ShowSynced(std::int64_t objects);
  void CountList(bool streamed) const { (streamed ? streamed_lists_ : paged_lists_)->Add(); }
  void CountWatchRestart() const { watch_restarts_->Add(); }
  void CountError() const { errors_->Add(); }

 private:
  std::shared_ptr<Gauge> objects_;
  std::shared_ptr<Gauge> synced_;
  std::shared_ptr<Counter> streamed_lists_;
  std::shared_ptr<Counter> paged_lists_;
  std::shared_ptr<Counter> watch_restarts_;
  std::shared_ptr<Counter> errors_;
  // Its own share of the two gauges.
  std::int64_t shown_objects_ = 0;
  bool shown_synced_ = false;
};

}  // namespace keelson::controller
