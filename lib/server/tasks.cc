// SPDX-License-Identifier: Apache-2.0
#include "server/tasks.h"

#include <algorithm>
#include <utility>

#include "base/guarded.h"
#include "base/retry_pauses.h"
#include "base/strings.h"

namespace keelson {
namespace {

// Real time, not the injected clock: these wait for the world outside, such as a storage server.
constexpr Backoff kTaskBackoff{absl::Milliseconds(20), absl::Seconds(1)};
constexpr absl::Duration kStartupAttempt = absl::Seconds(30);

struct TaskRunner {
  enum Outcome { kDone, kStopped, kDeferred };

  Outcome RunUntilDone(const Context& ctx, const ServerTask& task, bool at_startup) const {
    absl::Status reported;
    for (RetryPauses pauses(kTaskBackoff);;) {
      const Context attempt = at_startup ? ctx.WithTimeout(kStartupAttempt) : ctx;
      const absl::Status status = Guarded([&] { return task.run(attempt, api); });
      if (status.ok() || ctx.done()) return status.ok() ? kDone : kStopped;
      if (std::exchange(reported, status) != status) {
        logger.Log(LogLevel::kWarning, "a task failed and will be retried",
                   {{"task", task.name}, {"error", ToStd(status.message())}});
      }
      if (at_startup && task.can_wait_for_room && IsStorageFull(status)) return kDeferred;
      if (at_startup)
        readiness->Set(absl::UnavailableError(Cat(task.name, ": ", status.message())));
      if (!pauses.Sleep(ctx).ok()) return kStopped;
    }
  }

  void operator()(const Context& ctx) {
    for (const ServerTask& task : startup) {
      const Outcome outcome = RunUntilDone(ctx, task, /*at_startup=*/true);
      if (outcome == kStopped) return;
      if (outcome == kDeferred) background.push_back(task);
    }
    readiness->Set(absl::OkStatus());
    std::vector<Thread> threads;
    threads.reserve(background.size());
    for (const ServerTask& task : background) {
      threads.emplace_back(
          [&, own = &task](const Context&) { RunUntilDone(ctx, *own, /*at_startup=*/false); });
    }
  }

  std::vector<ServerTask> startup;
  std::vector<ServerTask> background;
  std::shared_ptr<ApiServer> api;
  std::shared_ptr<Readiness> readiness;
  Logger logger;
};

}  // namespace

absl::Status Readiness::Get() const {
  const std::lock_guard lock(mutex_);
  return status_;
}

void Readiness::Set(absl::Status status) {
  const std::lock_guard lock(mutex_);
  status_ = std::move(status);
  changed_.notify_all();
}

absl::Status Readiness::Wait(const Context& ctx) const {
  std::unique_lock lock(mutex_);
  const absl::Status waited = ctx.Wait(lock, changed_, [this] { return status_.ok(); });
  if (waited.ok()) return absl::OkStatus();
  return {waited.code(), Cat("the server is not ready: ", status_.message())};
}

Thread StartTasks(std::vector<ServerTask> startup, std::vector<ServerTask> background,
                  std::shared_ptr<ApiServer> api, std::shared_ptr<Readiness> readiness,
                  Logger logger) {
  return Thread(TaskRunner{std::move(startup), std::move(background), std::move(api),
                           std::move(readiness), std::move(logger)});
}

}  // namespace keelson
