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
  const Context::TimePoint time = Context::Now() + delay;
  const std::lock_guard lock(mutex_);
  if (stopped_) return;
  const auto [slot, added] = due_.try_emplace(std::move(client), time);
  if (!added && slot->second <= time) return;
  slot->second = time;
  if (!thread_.started()) {
    thread_ = Thread([this](const Context& ctx) { Run(ctx); });
  }
  rescheduled_ = true;
  changed_.notify_one();
}

void Pump::Stop() {
  Thread joined_last;
  const std::lock_guard lock(mutex_);
  stopped_ = true;
  joined_last = std::move(thread_);
}

void Pump::Run(const Context& ctx) {
  std::unique_lock lock(mutex_);
  while (!stopped_) {
    const auto next =
        std::ranges::min_element(due_, {}, [](const auto& slot) { return slot.second; });
    const absl::Duration delay = next == due_.end()
                                     ? absl::InfiniteDuration()
                                     : absl::FromChrono(next->second - Context::Now());
    if (delay > absl::ZeroDuration()) {
      rescheduled_ = false;
      ctx.WithTimeout(delay).Wait(lock, changed_, [this] { return rescheduled_; }).IgnoreError();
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
