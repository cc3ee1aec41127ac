// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "keelson/base/context.h"
#include "keelson/http/url.h"

namespace keelson::http {

// One end of a two-way stream of bytes, such as a connection that has left HTTP. One thread may
// read while any others write. A Context that ends leaves it usable. Destroy it to hang up.
class Duplex {
 public:
  virtual ~Duplex() = default;

  // Blocks until some bytes have come, and appends them to `out`. False at the end.
  //
  // Unavailable: the connection broke.
  virtual absl::StatusOr<bool> Read(const Context& ctx, std::string& out) = 0;

  // Adds to what Flush sends. It never blocks, so flush each piece to keep the queue short.
  virtual void Queue(std::string_view bytes) = 0;
  // Blocks until nothing is queued. It sends what it can at once even if `ctx` has ended.
  //
  // Unavailable: the peer takes no more. What it has sent can still be read.
  virtual absl::Status Flush(const Context& ctx) = 0;

  // Keeps the peer from taking the hang-up for a clean end, where it could.
  virtual void MarkBroken() {}
};

// Accepts plain TCP connections. For one thread at a time.
class DuplexListener {
 public:
  // Port 0 picks a free one. Unavailable: the address cannot be had.
  static absl::StatusOr<std::unique_ptr<DuplexListener>> Create(const HostPort& address);
  virtual ~DuplexListener() = default;

  virtual const HostPort& address() const = 0;
  // Blocks until a client comes. Unavailable: the system is short of descriptors or memory.
  virtual absl::StatusOr<std::unique_ptr<Duplex>> Accept(const Context& ctx) = 0;
};

}  // namespace keelson::http
