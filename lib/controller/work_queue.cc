// SPDX-License-Identifier: Apache-2.0
#include "keelson/controller/work_queue.h"

#include <algorithm>
#include <deque>
#include <mutex>
#include <optional>
#include <set>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/cord.h"
#include "base/activity.h"
#include "base/guarded.h"
#include "base/simulated.h"
#include "base/strings.h"
#include "controller/queue_metrics.h"
#include "controller/worker_pool.h"
#include "keelson/meta/errors.h"

namespace keelson {
namespace {

constexpr char kTerminalMark[] = "keelson/terminal";
constexpr char kNotYetMark[] = "keelson/not-yet";

absl::Duration DelayOfNotYet(const absl::Status& error) {
  absl::Duration delay;
  const std::string text(error.GetPayload(kNotYetMark).value_or(absl::Cord()));
  return absl::ParseDuration(text, &delay) ? delay : absl::InfiniteDuration();
}

}  // namespace

absl::Status Terminal(absl::Status error) {
  error.SetPayload(kTerminalMark, absl::Cord());
  return error;
}

bool IsTerminal(const absl::Status& error) { return error.GetPayload(kTerminalMark).has_value(); }

absl::Status NotYet(std::string_view why, absl::Duration delay) {
  absl::Status error = absl::UnavailableError(ToAbsl(why));
  error.SetPayload(kNotYetMark, absl::Cord(ToAbsl(absl::FormatDuration(delay))));
  return error;
}

bool IsNotYet(const absl::Status& error) { return error.GetPayload(kNotYetMark).has_value(); }

class WorkQueue::State final : public controller::WorkerPool::Queue {
 public:
  explicit State(WorkQueueOptions options) : options_(std::move(options)) {
    if (options_.metrics != nullptr) metrics_.emplace(*options_.metrics, options_.name);
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() override {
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
    if (simulated_world != nullptr) simulated_world->ExpectWork(time);
    const std::lock_guard lock(mutex_);
    const auto [due, added] = due_.try_emplace(key, time);
    if (!added) {
      if (due->second <= time) return;
      timers_.erase({std::exchange(due->second, time), key});
    }
    const auto timer = timers_.emplace(time, key).first;
    if (timer == timers_.begin()) TellOfTimers();
  }

  void AddSoon(const std::string& key, absl::Time time) {
    AddAt(key, time);
    const std::lock_guard lock(mutex_);
    const auto due = due_.find(key);
    if (due == due_.end() || due->second > time) return;  // It has been taken up already.
    if (put_off_.insert(key).second && put_off_.size() == 1) TellOfTimers();
  }

  std::size_t size() {
    const std::lock_guard lock(mutex_);
    return ready_.size();
  }

  void Open(controller::WorkerPool& pool, Work work) {
    const std::lock_guard lock(mutex_);
    pool_ = &pool;
    work_ = std::move(work);
    for (std::size_t i = 0; i < ready_.size(); ++i) SummonWorker();
    if (!timers_.empty()) TellOfTimers();
  }

  void Close() override {
    Work dropped;  // After the lock is released.
    const std::lock_guard lock(mutex_);
    dropped.swap(work_);
    pool_ = nullptr;
    summoned_ = 0;
  }

  controller::WorkerPool::Timers FireTimers() override {
    const absl::Time now = options_.clock->Now();
    const std::lock_guard lock(mutex_);
    while (!timers_.empty() && timers_.begin()->first <= now) {
      const auto timer = timers_.extract(timers_.begin());
      due_.erase(timer.value().second);
      put_off_.erase(timer.value().second);
      Enqueue(timer.value().second);
    }
    return {timers_.empty() ? absl::InfiniteFuture() : timers_.begin()->first,
            !failing_.empty() || !put_off_.empty()};
  }

  void Drain(const Context& ctx) override {
    std::unique_lock lock(mutex_);
    while (!ready_.empty() && !ctx.done()) {
      const auto [key, since] = std::move(ready_.front());
      ready_.pop_front();
      if (metrics_) metrics_->depth->Add(-1);
      wanted_.erase(key);
      active_.insert(key);
      CancelRetry(key);
      lock.unlock();
      Process(ctx, key, since);
      lock.lock();
      active_.erase(key);
      if (wanted_.erase(key) > 0) Enqueue(key);
    }
    --summoned_;
    pool_->Dismiss();
  }

 private:
  struct Ready {
    std::string key;
    absl::Time since;  // Set only for the metrics.
  };

  struct Failing {
    absl::Duration pause;
    absl::Time retry;
  };

  // A change has brought the work forward, and it is not to be done once more for nothing.
  void CancelRetry(const std::string& key) {
    const auto failing = failing_.find(key);
    if (failing == failing_.end() || timers_.erase({failing->second.retry, key}) == 0) return;
    due_.erase(key);
    if (put_off_.erase(key) > 0) TellOfTimers();
  }

  void Enqueue(const std::string& key) {
    if (!wanted_.insert(key).second || active_.contains(key)) return;
    ready_.push_back({key});
    if (metrics_) {
      ready_.back().since = options_.clock->Now();
      metrics_->depth->Add(1);
      metrics_->adds->Add();
    }
    SummonWorker();
  }

  void SummonWorker() {
    const std::size_t most = std::max(options_.workers, 1);
    if (pool_ == nullptr || summoned_ >= std::min(most, active_.size() + ready_.size())) return;
    ++summoned_;
    pool_->Summon(*this);
  }

  void TellOfTimers() const {
    if (pool_ != nullptr) pool_->TimersChanged();
  }

  void Process(const Context& ctx, const std::string& key, absl::Time since) {
    const Activity::SleepsAre working(Activity::Sleep::kWork);
    const absl::Time start = options_.clock->Now();
    if (metrics_) metrics_->queue_duration->Observe(absl::ToDoubleSeconds(start - since));
    if (simulated_world != nullptr) simulated_world->BeginWork(options_.name, key);
    const absl::StatusOr<Next> next = Guarded([&] { return work_(ctx, key); });
    if (simulated_world != nullptr) simulated_world->EndWork(next.status());
    if (metrics_) {
      metrics_->work_duration->Observe(absl::ToDoubleSeconds(options_.clock->Now() - start));
    }
    const absl::Status& error = next.status();
    if (!error.ok() && !IsTerminal(error) && !IsNotYet(error)) return Retry(ctx, key, error);
    ForgetFailures(key);
    if (next.ok()) return AddAt(key, start + next->delay());
    if (IsTerminal(error)) return Report(LogLevel::kError, "work failed for good", key, error);
    AddAt(key, start + DelayOfNotYet(error));
    options_.logger.Log(LogLevel::kInfo, "work has to wait",
                        {{"queue", options_.name}, {"key", key}, {"for", ToStd(error.message())}});
  }

  void Retry(const Context& ctx, const std::string& key, const absl::Status& error) {
    if (metrics_) metrics_->retries->Add();
    const auto [pause, retry] = CountFailure(key);
    AddAt(key, retry);
    if (ctx.done()) return;
    // Working from a cache, a conflict now and then is normal. One that lasts is not.
    const bool passing =
        IsConflict(error) && pause < std::min(absl::Seconds(1), options_.backoff.max);
    Report(passing ? LogLevel::kDebug : LogLevel::kWarning, "work failed, and will be retried", key,
           error);
  }

  void Report(LogLevel level, std::string_view what, const std::string& key,
              const absl::Status& error) const {
    options_.logger.Log(
        level, what, {{"queue", options_.name}, {"key", key}, {"error", ToStd(error.message())}});
  }

  // The timers' thread tells a test whether any key is failing, so these two wake it if that turns.
  void ForgetFailures(const std::string& key) {
    const std::lock_guard lock(mutex_);
    if (failing_.erase(key) > 0 && failing_.empty()) TellOfTimers();
  }

  Failing CountFailure(const std::string& key) {
    const absl::Time now = options_.clock->Now();
    const std::lock_guard lock(mutex_);
    if (failing_.empty()) TellOfTimers();
    Failing& failing = failing_[key];
    failing.pause = options_.backoff.After(failing.pause);
    failing.retry = now + failing.pause;
    return failing;
  }

  const WorkQueueOptions options_;
  std::optional<controller::QueueMetrics> metrics_;

  std::mutex mutex_;
  // These two are set while it is served, and change only while no worker has it.
  controller::WorkerPool* pool_ = nullptr;
  Work work_;
  std::size_t summoned_ = 0;
  // `ready_` holds the keys that are wanted and not active.
  std::deque<Ready> ready_;
  absl::flat_hash_set<std::string> wanted_;
  absl::flat_hash_set<std::string> active_;
  absl::flat_hash_map<std::string, Failing> failing_;
  // The delayed keys, both ways round.
  absl::flat_hash_map<std::string, absl::Time> due_;
  std::set<std::pair<absl::Time, std::string>> timers_;
  absl::flat_hash_set<std::string> put_off_;  // Those of them that came by AddSoon.
};

WorkQueue::WorkQueue(WorkQueueOptions options)
    : state_(std::make_shared<State>(std::move(options))) {}

void WorkQueue::Add(const std::string& key) const { state_->Add(key); }

void WorkQueue::AddAfter(const std::string& key, absl::Duration delay) const {
  state_->AddAt(key, state_->options().clock->Now() + delay);
}

void WorkQueue::AddSoon(const std::string& key, absl::Duration delay) const {
  state_->AddSoon(key, state_->options().clock->Now() + delay);
}

std::size_t WorkQueue::size() const { return state_->size(); }

void WorkQueue::Run(const Context& ctx, const Work& work) const {
  controller::WorkerPool pool;
  pool.Serve(*this, work);
  pool.Run(ctx, *state_->options().clock);
}

void controller::WorkerPool::Serve(const WorkQueue& queue, WorkQueue::Work work) {
  {
    const std::lock_guard lock(mutex_);
    queues_.push_back(queue.state_);
    spares_ = std::max<std::size_t>(spares_, std::max(queue.state_->options().workers, 1));
  }
  queue.state_->Open(*this, std::move(work));
}

}  // namespace keelson
