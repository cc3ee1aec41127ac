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
#include "absl/strings/cord.h"
#include "base/activity.h"
#include "base/guarded.h"
#include "base/strings.h"
#include "base/thread.h"
#include "controller/queue_metrics.h"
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
      const Activity::SleepsAre sleeps(failing_.empty() ? Activity::Sleep::kRest
                                                        : Activity::Sleep::kRetry);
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
      CancelRetry(key);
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

  struct Failing {
    absl::Duration pause;
    absl::Time retry;
  };

  // A change has brought the work forward, and it is not to be done once more for nothing.
  void CancelRetry(const std::string& key) {
    const auto failing = failing_.find(key);
    if (failing != failing_.end() && timers_.erase({failing->second.retry, key}) > 0)
      due_.erase(key);
  }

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
    if (failing_.erase(key) > 0 && failing_.empty()) timers_changed_.request_stop();
  }

  Failing CountFailure(const std::string& key) {
    const absl::Time now = options_.clock->Now();
    const std::lock_guard lock(mutex_);
    if (failing_.empty()) timers_changed_.request_stop();
    Failing& failing = failing_[key];
    failing.pause = options_.backoff.After(failing.pause);
    failing.retry = now + failing.pause;
    return failing;
  }

  const WorkQueueOptions options_;
  std::optional<controller::QueueMetrics> metrics_;

  std::mutex mutex_;
  std::condition_variable_any has_ready_;
  // `ready_` holds the keys that are wanted and not active.
  std::deque<Ready> ready_;
  absl::flat_hash_set<std::string> wanted_;
  absl::flat_hash_set<std::string> active_;
  absl::flat_hash_map<std::string, Failing> failing_;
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
