// SPDX-License-Identifier: Apache-2.0
#include "cpprest/job_queue.h"

#include <system_error>

namespace keelson::cpprest {

JobQueue::JobQueue(std::size_t max_threads) : max_threads_(max_threads) {
  const std::lock_guard lock(mutex_);
  threads_.emplace_back(&JobQueue::Work, this);
}

std::optional<JobQueue::Ticket> JobQueue::Post(std::function<void()> job, Context::TimePoint time) {
  const std::lock_guard lock(mutex_);
  if (stopping_) return std::nullopt;
  const Ticket ticket(std::max(time, Context::TimePoint::clock::now()), ++tickets_);
  jobs_.emplace(ticket, std::move(job));
  posted_.notify_one();
  return ticket;
}

void JobQueue::Cancel(const Ticket& ticket) {
  const std::lock_guard lock(mutex_);
  jobs_.erase(ticket);
}

void JobQueue::Stop() {
  std::unique_lock lock(mutex_);
  stopping_ = true;
  posted_.notify_all();
  std::vector<std::thread> threads = std::exchange(threads_, {});
  lock.unlock();
  for (std::thread& thread : threads) thread.join();
}

void JobQueue::Work() {
  std::unique_lock lock(mutex_);
  while (true) {
    const auto next = jobs_.empty() ? Context::TimePoint::max() : jobs_.begin()->first.first;
    if (next > Context::TimePoint::clock::now()) {
      if (stopping_) return;
      posted_.wait_until(lock, next);
      continue;
    }
    std::function<void()> job = std::move(jobs_.extract(jobs_.begin()).mapped());
    ++busy_;
    KeepOneIdle();
    lock.unlock();
    std::exchange(job, nullptr)();
    lock.lock();
    --busy_;
  }
}

// Someone has to watch the queue while a job blocks.
void JobQueue::KeepOneIdle() {
  if (!jobs_.empty()) posted_.notify_one();
  if (stopping_ || busy_ < threads_.size() || threads_.size() >= max_threads_) return;
  try {
    threads_.emplace_back(&JobQueue::Work, this);
  } catch (const std::system_error&) {
    return;  // The threads that there are will get to it.
  }
}

}  // namespace keelson::cpprest
