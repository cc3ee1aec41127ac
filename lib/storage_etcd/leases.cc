// SPDX-License-Identifier: Apache-2.0
#include "storage_etcd/leases.h"

#include <algorithm>

#include "keelson/base/status_macros.h"

namespace keelson::etcd {
namespace {

// etcd deletes all the keys of a lease in one revision, and does nothing else meanwhile.
constexpr int kKeysPerLease = 1000;
constexpr absl::Duration kLongestTtl = absl::Seconds(8'000'000'000);  // etcd's is a little longer.
constexpr absl::Duration kLongestWatched = absl::Hours(24 * 365 * 100);  // Fits a steady clock.
constexpr absl::Duration kRevokePause = absl::Seconds(1);

}  // namespace

absl::StatusOr<std::int64_t> Leases::For(const Context& ctx, absl::Duration ttl) {
  ttl = std::clamp(ttl, absl::Seconds(1), kLongestTtl);
  const Context::TimePoint now = std::chrono::steady_clock::now();
  std::unique_lock lock(mutex_);
  if (const auto found = by_ttl_.find(ttl); found != by_ttl_.end()) {
    Lease& lease = found->second;
    if (now < lease.shared_until && ++lease.keys <= kKeysPerLease) return lease.id;
  }
  lock.unlock();

  const absl::Duration length =
      absl::Ceil(ttl + std::min(ttl / 20, absl::Minutes(1)), absl::Seconds(1));
  LeaseRequest request;
  request.set_seconds(absl::ToInt64Seconds(length));
  KEELSON_ASSIGN_OR_RETURN(const LeaseReply granted, cluster_.GrantLease(ctx, request));

  lock.lock();
  std::erase_if(by_ttl_, [&](const auto& entry) { return entry.second.shared_until <= now; });
  by_ttl_[ttl] = {granted.id(), now + absl::ToChronoNanoseconds(length - ttl), 1};
  by_end_.emplace(now + absl::ToChronoNanoseconds(std::min(length, kLongestWatched)), granted.id());
  granted_.notify_one();
  if (!revoker_.joinable()) {
    revoker_ =
        std::jthread([this](std::stop_token stop) { RevokeWhenDue(Context(std::move(stop))); });
  }
  return granted.id();
}

void Leases::RevokeWhenDue(const Context& ctx) {
  std::unique_lock lock(mutex_);
  while (ctx.Wait(lock, granted_, [this] { return !by_end_.empty(); }).ok() && !ctx.done()) {
    const auto first = by_end_.begin();
    if (granted_.wait_until(lock, ctx.stop_token(), first->first,
                            [&] { return by_end_.begin() != first; }))
      continue;
    lock.unlock();
    const absl::Status status = cluster_.RevokeLease(ctx, first->second);
    const bool done = status.ok() || WasDenied(status);
    if (!done) ctx.Sleep(kRevokePause).IgnoreError();
    lock.lock();
    if (done) by_end_.erase(first);
  }
}

void Leases::Clear() {
  const std::lock_guard lock(mutex_);
  by_ttl_.clear();
}

}  // namespace keelson::etcd
