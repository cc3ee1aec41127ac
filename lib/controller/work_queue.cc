// SPDX-License-Identifier: Apache-2.0
#include "keelson/controller/work_queue.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "base/activity.h"
#include "base/guarded.h"
#include "base/strings.h"
#include "base/thread.h"
#include "controller/queue_metrics.h"
#include "keelson/meta/errors.h"

namespace keelson {

class WorkQueue::State {
 public:
  explicit State(WorkQueueOptions options) : options_(std::move(options)) {
    if (options_.metrics != nullptr) metrics_.emplace(*options_.metrics, options_.name);
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    if (metrics_) metrics_->depth->Add(-static_cast<double>(ready_.size()));
  }

  const WorkQueueOptions& options() const { return options_; }

  void Add(const std::string& key) {
    const std::lock_guard lock(mutex_);
    Enqueue(key);
  }

  void AddAt(const std::string& key, absl::Time time) {
    if (time == absl::InfiniteFuture()) return;
    if (time <= options_.clock->Now()) return Add(key);
    const std::lock_guard lock(mutex_);
    const auto [due, added] = due_.try_emplace(key, time);
    if (!added) {
      if (due->second <= time) return;
      timers_.erase({std::exchange(due->second, time), key});
    }
    const auto timer = timers_.emplace(time, key).first;
    if (timer == timers_.begin()) timers_changed_.request_stop();
  }

  std::size_t size() {
    const std::lock_guard lock(mutex_);
    return ready_.size();
  }

  void RunTimers(const Context& ctx) {
    while (!ctx.done()) {
      const absl::Time now = options_.clock->Now();
      std::unique_lock lock(mutex_);
      while (!timers_.empty() && timers_.begin()->first <= now) {
        const auto timer = timers_.extract(timers_.begin());
        due_.erase(timer.value().second);
        Enqueue(timer.value().second);
      }
      const absl::Time next = timers_.empty() ? absl::InfiniteFuture() : timers_.begin()->first;
      timers_changed_ = std::stop_source();
      const Context until_changed = ctx.WithStop(timers_changed_.get_token());
      lock.unlock();
      options_.clock->SleepUntil(until_changed, next).IgnoreError();
    }
  }

  void RunWorker(const Context& ctx, const Work& work) {
    std::unique_lock lock(mutex_);
    while (ctx.Wait(lock, has_ready_, [this] { return !ready_.empty(); }).ok() && !ctx.done()) {
      const auto [key, since] = std::move(ready_.front());
      ready_.pop_front();
      if (metrics_) metrics_->depth->Add(-1);
      wanted_.erase(key);
      active_.insert(key);
      lock.unlock();
      Process(ctx, work, key, since);
      lock.lock();
      active_.erase(key);
      if (wanted_.erase(key) > 0) Enqueue(key);
    }
  }

 private:
  struct Ready {
    std::string key;
    absl::Time since;  // Set only for the metrics.
  };

  void Enqueue(const std::string& key) {
    if (!wanted_.insert(key).second || active_.contains(key)) return;
    ready_.push_back({key});
    if (metrics_) {
      ready_.back().since = options_.clock->Now();
      metrics_->depth->Add(1);
      metrics_->adds->Add();
    }
    has_ready_.notify_one();
  }

  void Process(const Context& ctx, const Work& work, const std::string& key, absl::Time since) {
    const Activity::SleepsAre working(Activity::Sleep::kWork);
    const absl::Time start = options_.clock->Now();
    if (metrics_) metrics_->queue_duration->Observe(absl::ToDoubleSeconds(start - since));
    const absl::StatusOr<Next> next = Guarded([&] { return work(ctx, key); });
    if (metrics_) {
      metrics_->work_duration->Observe(absl::ToDoubleSeconds(options_.clock->Now() - start));
      if (!next.ok()) metrics_->retries->Add();
    }
    if (next.ok()) {
      ForgetFailures(key);
      return AddAt(key, start + next->delay());
    }
    const absl::Duration pause = CountFailure(key);
    AddAt(key, options_.clock->Now() + pause);
    if (ctx.done()) return;
    // Working from a cache, a conflict now and then is normal. One that lasts is not.
    const bool passing =
        IsConflict(next.status()) && pause < std::min(absl::Seconds(1), options_.backoff.max);
    options_.logger.Log(
        passing ? LogLevel::kDebug : LogLevel::kWarning, "work failed, and will be retried",
        {{"queue", options_.name}, {"key", key}, {"error", ToStd(next.status().message())}});
  }

  void ForgetFailures(const std::string& key) {
    const std::lock_guard lock(mutex_);
    pauses_.erase(key);
  }

  absl::Duration CountFailure(const std::string& key) {
    const std::lock_guard lock(mutex_);
    absl::Duration& pause = pauses_[key];
    pause = options_.backoff.After(pause);
    return pause;
  }

  const WorkQueueOptions options_;
  std::optional<controller::QueueMetrics> metrics_;

  std::mutex mutex_;
  std::condition_variable_any has_ready_;
  // `ready_` holds the keys that are wanted and not active.
  std::deque<Ready> ready_;
  absl::flat_hash_set<std::string> wanted_;
  absl::flat_hash_set<std::string> active_;
  absl::flat_hash_map<std::string, absl::Duration> pauses_;
  // The delayed keys, both ways round.
  absl::flat_hash_map<std::string, absl::Time> due_;
  std::set<std::pair<absl::Time, std::string>> timers_;
  std::stop_source timers_changed_;
};

WorkQueue::WorkQueue(WorkQueueOptions options)
    : state_(std::make_shared<State>(std::move(options))) {}

void WorkQueue::Add(const std::string& key) const { state_->Add(key); }

void WorkQueue::AddAfter(const std::string& key, absl::Duration delay) const {
  state_->AddAt(key, state_->options().clock->Now() + delay);
}

std::size_t WorkQueue::size() const { return state_->size(); }

void WorkQueue::Run(const Context& ctx, const Work& work) const {
  const Activity::Scope scope(*state_->options().clock);
  std::vector<Thread> workers(std::max(state_->options().workers, 1));
  for (Thread& worker : workers) {
    worker = Thread(ctx, [&](const Context& own) { state_->RunWorker(own, work); });
  }
  state_->RunTimers(ctx);
}

}  // namespace keelson
