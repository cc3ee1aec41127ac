// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "keelson/base/backoff.h"
#include "keelson/base/clock.h"
#include "keelson/base/context.h"
#include "keelson/base/logger.h"

namespace keelson {

class MetricRegistry;

namespace controller {
class WorkerPool;
}

// When work that went well is to be done again.
class Next {
 public:
  static Next OnChange() { return Next(absl::InfiniteDuration()); }
  // Or on a change, if that comes first. The delay counts from when the work began, so a test may
  // advance its clock as soon as it sees the work's effects.
  static Next After(absl::Duration delay) { return Next(delay); }

  // Infinite for OnChange.
  absl::Duration delay() const { return delay_; }

 private:
  explicit Next(absl::Duration delay) : delay_(delay) {}

  absl::Duration delay_;
};

// `error`, marked as one that no retry can mend, such as a spec that makes no sense. It is logged,
// and the work is done again only on a change. OK stays OK.
absl::Status Terminal(absl::Status error);
bool IsTerminal(const absl::Status& error);

// Says that work cannot go on yet, and that this is no failure: it is done again on a change, or
// else after `delay`, with no backoff and no warning. Unlike Next::After it is an error, so it
// passes up through KEELSON_RETURN_IF_ERROR, and keeps a finalizer in place.
absl::Status NotYet(std::string_view why, absl::Duration delay = absl::Seconds(10));
bool IsNotYet(const absl::Status& error);

struct WorkQueueOptions {
  std::string name;  // For the log and the metrics.
  int workers = 1;   // Less than one counts as one.
  Backoff backoff;
  // Times the delays and the backoff.
  std::shared_ptr<Clock> clock = SystemClock();
  Logger logger = Logger::ToStderr(LogLevel::kWarning);
  // If set, it gets the queue's workqueue_* series, timed by `clock`. Queues of one name add up.
  std::shared_ptr<MetricRegistry> metrics;
};

// Keys that need work, first come first served. A key is in the queue at most once, and with at
// most one worker; if it is added while it is worked on, it is worked on again afterwards.
//
// A copyable, thread-safe handle; copies share. Only Run blocks.
class WorkQueue {
 public:
  using Work = std::function<absl::StatusOr<Next>(const Context& ctx, const std::string& key)>;

  explicit WorkQueue(WorkQueueOptions options = {});

  void Add(const std::string& key) const;
  // Of several delays for one key, only the one that ends first counts.
  void AddAfter(const std::string& key, absl::Duration delay) const;
  // Likewise, for work that is put off only to gather changes: Env::Settle waits for it as it does
  // for a retry.
  void AddSoon(const std::string& key, absl::Duration delay) const;
  // The keys that are due, and wait for a worker.
  std::size_t size() const;

  // Calls `work` on the workers' threads until `ctx` ends, and waits for the calls in progress. A
  // call that fails or throws is logged, and retried with its key's own backoff; but see Terminal
  // and NotYet. A worker starts when it is first needed. One Run at a time.
  void Run(const Context& ctx, const Work& work) const;

 private:
  friend class controller::WorkerPool;
  class State;
  std::shared_ptr<State> state_;
};

}  // namespace keelson
