// SPDX-License-Identifier: Apache-2.0
#include "http/server/service.h"

#include <algorithm>
#include <utility>

#include "base/strings.h"

namespace keelson::http {
namespace {

// With every handler blocked, these are left to poll, to serve streams and to refuse requests.
constexpr std::size_t kSpareWorkers = 32;

std::size_t MaxWorkers(const ListenerLimits& limits) {
  return std::min(limits.max_requests_in_flight, SIZE_MAX - kSpareWorkers) + kSpareWorkers;
}

}  // namespace

Service::Service(std::shared_ptr<Handler> handler, const ListenerOptions& options,
                 std::unique_ptr<ServerTls> tls, std::unique_ptr<Reactor> reactor)
    : handler_(std::move(handler)),
      limits_(options.limits),
      logger_(options.logger),
      tls_(std::move(tls)),
      offers_http2_(options.http2),
      reactor_(std::move(reactor)),
      pool_(std::make_shared<WorkerPool>(*reactor_, MaxWorkers(limits_))) {
  pool_->Start();
}

void Service::Log(LogLevel level, std::string_view message, std::string_view peer,
                  const absl::Status& cause) const {
  logger_.Log(level, message, {{"peer", peer}, {"cause", ToStd(cause.message())}});
}

void Service::Add(const std::shared_ptr<Task>& task) {
  const std::lock_guard lock(mutex_);
  tasks_.insert(task);
  pool_->Schedule(*task);
}

void Service::Remove(Task& task) {
  const std::lock_guard lock(mutex_);
  tasks_.erase(&task);
  if (tasks_.empty()) emptied_.notify_all();
}

void Service::Replace(Task& task, const std::shared_ptr<Task>& successor) {
  const std::lock_guard lock(mutex_);
  tasks_.insert(successor);
  tasks_.erase(&task);
  pool_->Schedule(*successor);
}

std::size_t Service::task_count() {
  const std::lock_guard lock(mutex_);
  return tasks_.size();
}

void Service::Drain(const Context& ctx) {
  draining_ = true;
  std::unique_lock lock(mutex_);
  for (const std::shared_ptr<Task>& task : tasks_) pool_->Schedule(*task);
  ctx.Wait(lock, emptied_, [this] { return tasks_.empty(); }).IgnoreError();
  lock.unlock();
  Stop();
}

void Service::Stop() {
  std::call_once(stopped_, [this] {
    stop_.request_stop();
    std::unique_lock lock(mutex_);
    for (const std::shared_ptr<Task>& task : tasks_) pool_->Schedule(*task);
    emptied_.wait(lock, [this] { return tasks_.empty(); });
    lock.unlock();
    pool_->Stop();
  });
}

}  // namespace keelson::http
