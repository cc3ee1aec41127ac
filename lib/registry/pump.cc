// SPDX-License-Identifier: Apache-2.0
#include "registry/pump.h"

#include <algorithm>
#include <utility>

namespace keelson::registry {
namespace {

// How long one client's storage may hold up the others.
constexpr absl::Duration kPumpTimeout = absl::Seconds(30);

}  // namespace

void Pump::Schedule(std::weak_ptr<Client> client, std::chrono::milliseconds delay) {
  const Context::TimePoint time = std::chrono::steady_clock::now() + delay;
  const std::lock_guard lock(mutex_);
  if (stopped_) return;
  const auto [slot, added] = due_.try_emplace(std::move(client), time);
  if (!added && slot->second <= time) return;
  slot->second = time;
  if (!thread_.joinable()) {
    thread_ = std::jthread([this](std::stop_token stop) { Run(Context(std::move(stop))); });
  }
  changed_.notify_one();
}

void Pump::Stop() {
  std::jthread joined_last;
  const std::lock_guard lock(mutex_);
  stopped_ = true;
  joined_last = std::move(thread_);
  changed_.notify_one();
}

void Pump::Run(const Context& ctx) {
  std::unique_lock lock(mutex_);
  while (!stopped_) {
    const auto next =
        std::ranges::min_element(due_, {}, [](const auto& slot) { return slot.second; });
    if (next == due_.end()) {
      changed_.wait(lock);
    } else if (const Context::TimePoint time = next->second;
               time > std::chrono::steady_clock::now()) {
      changed_.wait_until(lock, time);
    } else {
      const std::weak_ptr<Client> client = next->first;
      due_.erase(next);
      lock.unlock();
      if (const auto alive = client.lock()) alive->Pumped(ctx.WithTimeout(kPumpTimeout));
      lock.lock();
    }
  }
}

}  // namespace keelson::registry
