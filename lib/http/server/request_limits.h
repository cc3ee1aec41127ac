// SPDX-License-Identifier: Apache-2.0
//
// The limits on a request that is arriving, whichever protocol brings it.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "keelson/http/listener.h"

namespace keelson::http {

// Why a request is turned away.
struct Refusal {
  int status;
  std::string why;
};

Refusal LongTargetRefusal(const ListenerLimits& limits);
Refusal SlowRequestRefusal(const ListenerLimits& limits);
std::optional<Refusal> CheckBodySize(const ListenerLimits& limits, std::uint64_t size);

// One request's part of ListenerLimits::max_buffered_bytes, until it is destroyed.
class BufferCharge {
 public:
  // A request up to this size is served however much the large ones hold.
  static constexpr std::size_t kUsualFreeBytes = 64 << 10;

  // `total` is what all of the listener's requests hold.
  BufferCharge(const ListenerLimits& limits, std::atomic<std::size_t>& total,
               std::size_t free_bytes = kUsualFreeBytes)
      : most_(limits.max_buffered_bytes), total_(total), free_bytes_(free_bytes) {}
  BufferCharge(const BufferCharge&) = delete;
  BufferCharge& operator=(const BufferCharge&) = delete;
  ~BufferCharge() { total_ -= charged_; }

  std::optional<Refusal> RaiseTo(std::size_t size);

 private:
  const std::size_t most_;
  std::atomic<std::size_t>& total_;
  const std::size_t free_bytes_;
  std::size_t charged_ = 0;
};

}  // namespace keelson::http
