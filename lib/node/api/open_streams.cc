// SPDX-License-Identifier: Apache-2.0
#include "node/api/open_streams.h"

#include "absl/cleanup/cleanup.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"

namespace keelson::node {

constexpr int kMaxOpenStreams = 1024;

absl::StatusOr<std::unique_ptr<http::Tunnel>> OpenStreams::Open(http::StreamWork work) {
  if (const std::lock_guard lock(mutex_); running_ >= kMaxOpenStreams) {
    return TooManyRequestsError(Cat("the node has ", kMaxOpenStreams, " streams open"), 1);
  }
  return http::MakeWorkerStream(
      [self = shared_from_this(), own = std::move(work)](const Context& ctx, http::Duplex& caller) {
        return self->Run(ctx, own, caller);
      });
}

absl::Status OpenStreams::CheckNotStopped() const {
  return stop_.stop_requested() ? absl::UnavailableError("the node's agent has stopped")
                                : absl::OkStatus();
}

void OpenStreams::Stop() {
  stop_.request_stop();
  std::unique_lock lock(mutex_);
  Context().Wait(lock, changed_, [this] { return running_ == 0; }).IgnoreError();
}

absl::Status OpenStreams::Run(const Context& ctx, const http::StreamWork& work,
                              http::Duplex& caller) {
  Count(1);
  const absl::Cleanup leave = [this] { Count(-1); };
  KEELSON_RETURN_IF_ERROR(CheckNotStopped());
  return work(ctx.WithStop(stop_.get_token()), caller);
}

void OpenStreams::Count(int change) {
  const std::lock_guard lock(mutex_);
  running_ += change;
  changed_.notify_all();
}

}  // namespace keelson::node
