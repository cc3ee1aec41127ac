// SPDX-License-Identifier: Apache-2.0
#include "keelson/base/context.h"

#include <algorithm>

#include "base/activity.h"
#include "base/simulated.h"

namespace keelson {
namespace {

bool BlockUnder(const Context& ctx, std::unique_lock<std::mutex>& lock,
                std::condition_variable_any& condition, const std::function<bool()>& ready) {
  return ctx.deadline() == Context::TimePoint::max()
             ? condition.wait(lock, ctx.stop_token(), std::cref(ready))
             : condition.wait_until(lock, ctx.stop_token(), ctx.deadline(), std::cref(ready));
}

bool WaitUnder(const Context& ctx, std::unique_lock<std::mutex>& lock,
               std::condition_variable_any& condition, const std::function<bool()>& ready,
               bool sleeping) {
  if (simulated_system != nullptr) return simulated_system->Wait(ctx, lock, ready, sleeping);
  if (Activity::Current() == nullptr) return BlockUnder(ctx, lock, condition, ready);
  const Activity::Idle idle(condition, sleeping);
  return BlockUnder(ctx, lock, condition, [&] {
    const std::uint64_t question = idle.Question();
    if (ready()) return true;
    if (!ctx.done()) idle.Answer(question);
    return false;
  });
}

}  // namespace

struct Context::Link {
  struct Forward {
    std::stop_source target;
    void operator()() const { target.request_stop(); }
  };

  Link(const Context& outer, std::stop_token other)
      : parent(outer.link_),
        first(outer.stop_, Forward{source}),
        second(std::move(other), Forward{source}) {}

  std::shared_ptr<const Link> parent;
  std::stop_source source;
  std::stop_callback<Forward> first;
  std::stop_callback<Forward> second;
};

Context::TimePoint Context::Now() {
  return simulated_system != nullptr ? simulated_system->SteadyTime()
                                     : std::chrono::steady_clock::now();
}

Context Context::WithTimeout(absl::Duration timeout) const {
  constexpr absl::Duration kForever = absl::Hours(24 * 365 * 100);
  Context result = *this;
  if (timeout < kForever) {
    const auto wait = absl::ToChronoNanoseconds(std::max(timeout, absl::ZeroDuration()));
    result.deadline_ = std::min(deadline_, Now() + wait);
  }
  return result;
}

Context Context::WithStop(std::stop_token stop) const {
  Context result = *this;
  if (!stop_.stop_possible()) {
    result.stop_ = std::move(stop);
  } else if (stop.stop_possible()) {
    result.link_ = std::make_shared<const Link>(*this, std::move(stop));
    result.stop_ = result.link_->source.get_token();
  }
  return result;
}

Context Context::WithLogger(Logger logger) const {
  Context result = *this;
  result.logger_ = std::move(logger);
  return result;
}

bool Context::done() const {
  return stop_.stop_requested() || (deadline_ != TimePoint::max() && Now() >= deadline_);
}

absl::Status Context::status() const {
  if (!done()) return absl::OkStatus();
  return stop_.stop_requested() ? absl::CancelledError("the call was stopped")
                                : absl::DeadlineExceededError("the deadline passed");
}

absl::Status Context::Wait(std::unique_lock<std::mutex>& lock,
                           std::condition_variable_any& condition,
                           const std::function<bool()>& ready) const {
  return WaitUnder(*this, lock, condition, ready, /*sleeping=*/false) ? absl::OkStatus() : status();
}

absl::Status Context::Sleep(absl::Duration duration) const {
  std::mutex mutex;
  std::condition_variable_any never;
  std::unique_lock lock(mutex);
  WaitUnder(WithTimeout(duration), lock, never, [] { return false; }, /*sleeping=*/true);
  return status();
}

}  // namespace keelson
