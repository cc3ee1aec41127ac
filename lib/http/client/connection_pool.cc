// SPDX-License-Identifier: Apache-2.0
#include "http/client/connection_pool.h"

#include <utility>

#include "absl/cleanup/cleanup.h"
#include "keelson/base/status_macros.h"

namespace keelson::http {

ConnectionPool::ConnectionPool(std::unique_ptr<Dialer> dialer,
                               const SocketTransportOptions& options)
    : dialer_(std::move(dialer)),
      max_idle_(options.max_idle_connections),
      idle_timeout_(options.idle_timeout) {}

std::optional<Dialer::Dialled> ConnectionPool::TakeOpen(Protocols protocols) {
  if (protocols == Protocols::kHttp1Or2) {
    const std::lock_guard lock(mutex_);
    if (auto shared = ReserveShared()) return Dialer::Dialled{.http2 = std::move(shared)};
    if (!lacks_http2_) return std::nullopt;
  }
  while (std::unique_ptr<ClientConnection> connection = TakeNewestIdle()) {
    if (!connection->IsStale()) return Dialer::Dialled{.http1 = std::move(connection)};
  }
  return std::nullopt;
}

absl::StatusOr<Dialer::Dialled> ConnectionPool::Open(const Context& ctx, Protocols protocols) {
  if (protocols == Protocols::kHttp1) return dialer_->Dial(ctx, protocols);
  std::unique_lock lock(mutex_);
  while (dialling_ && !lacks_http2_) {
    const std::uint64_t before = dials_;
    KEELSON_RETURN_IF_ERROR(ctx.Wait(lock, dialled_, [&] { return dials_ != before; }));
    KEELSON_RETURN_IF_ERROR(dial_failure_);
    if (auto shared = ReserveShared()) return Dialer::Dialled{.http2 = std::move(shared)};
  }
  if (auto shared = ReserveShared()) return Dialer::Dialled{.http2 = std::move(shared)};
  return DialForAll(ctx, lock);
}

absl::StatusOr<Dialer::Dialled> ConnectionPool::DialForAll(const Context& ctx,
                                                           std::unique_lock<std::mutex>& lock) {
  dialling_ = true;
  lock.unlock();
  absl::Cleanup finish = [&] {
    lock.lock();
    dialling_ = false;
    ++dials_;
    dialled_.notify_all();
  };
  absl::StatusOr<Dialer::Dialled> made = dialer_->Dial(ctx, Protocols::kHttp1Or2);
  std::move(finish).Invoke();
  dial_failure_ = ctx.done() ? absl::OkStatus() : made.status();
  if (!made.ok()) return made;
  lacks_http2_ = made->http2 == nullptr;
  if (lacks_http2_) return made;
  if (!made->http2->Reserve()) return absl::UnavailableError("the server takes no requests now");
  shared_.push_back(made->http2);
  return made;
}

void ConnectionPool::PutIdle(std::unique_ptr<ClientConnection> connection) {
  connection->Shrink();
  const std::lock_guard lock(mutex_);
  idle_.push_back({std::move(connection), Context().WithTimeout(idle_timeout_)});
  if (idle_.size() > max_idle_) idle_.pop_front();
}

std::unique_ptr<ClientConnection> ConnectionPool::TakeNewestIdle() {
  const std::lock_guard lock(mutex_);
  while (!idle_.empty() && idle_.front().lifetime.done()) idle_.pop_front();
  if (idle_.empty()) return nullptr;
  std::unique_ptr<ClientConnection> connection = std::move(idle_.back().connection);
  idle_.pop_back();
  return connection;
}

std::shared_ptr<Http2Client> ConnectionPool::ReserveShared() {
  for (auto next = shared_.begin(); next != shared_.end();) {
    if ((*next)->Reserve()) return *next;
    next = (*next)->spent() ? shared_.erase(next) : next + 1;
  }
  return nullptr;
}

}  // namespace keelson::http
