// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <stop_token>

#include "absl/status/statusor.h"
#include "keelson/http/worker_stream.h"

namespace keelson::node {

// The streams of one node's API. They may outlive it, but their work does not outlast a Stop.
// Thread-safe.
class OpenStreams : public std::enable_shared_from_this<OpenStreams> {
 public:
  // TooManyRequests: too many are at work.
  absl::StatusOr<std::unique_ptr<http::Tunnel>> Open(http::StreamWork work);

  absl::Status CheckNotStopped() const;

  // Ends the work of each, and waits for it.
  void Stop();

 private:
  absl::Status Run(const Context& ctx, const http::StreamWork& work, http::Duplex& caller);
  void Count(int change);

  std::stop_source stop_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  int running_ = 0;
};

}  // namespace keelson::node
