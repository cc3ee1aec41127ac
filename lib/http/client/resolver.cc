// SPDX-License-Identifier: Apache-2.0
#include "http/client/resolver.h"

#include <system_error>

#include "keelson/base/status_macros.h"

namespace keelson::http {

absl::StatusOr<std::vector<SocketAddress>> Resolver::Resolve(const Context& ctx) {
  if (IsIpAddress(where_.host)) return LookUp(where_);
  std::unique_lock lock(mutex_);
  if (lookups_ == answers_) {
    try {
      thread_ = std::jthread([this] {
        auto answer = LookUp(where_);
        const std::lock_guard held(mutex_);
        answer_ = std::move(answer);
        ++answers_;
        answered_.notify_all();
      });
    } catch (const std::system_error& error) {
      return SystemError(error.code().value());
    }
    ++lookups_;
  }
  const std::uint64_t awaited = lookups_;
  KEELSON_RETURN_IF_ERROR(ctx.Wait(lock, answered_, [&] { return answers_ >= awaited; }));
  return answer_;
}

}  // namespace keelson::http
