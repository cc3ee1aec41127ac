// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>

#include "keelson/http/multiplexer.h"

namespace keelson::http {

// What every framing of a Multiplexer shares: the lanes, and what waits to be read in each.
class LaneSet : public Multiplexer {
 public:
  absl::Status Run(const Context& ctx) final;
  absl::StatusOr<std::unique_ptr<Lane>> Accept(const Context& ctx) final;
  absl::StatusOr<std::unique_ptr<Lane>> Open(const Context& ctx, const Headers& headers) override;

 protected:
  enum class News { kAgreed, kFinished, kReset };

  // Reads the connection to its end, and calls those below with what it finds.
  virtual absl::Status Pump(const Context& ctx) = 0;
  virtual void QueueData(std::uint32_t id, std::string_view bytes) = 0;
  virtual void QueueEnd(std::uint32_t id) = 0;
  // While nothing is read, only a write shows that a client has gone.
  virtual void QueuePing() = 0;
  virtual absl::Status FlushConnection(const Context& ctx) = 0;

  // Whether a peer may open this lane.
  bool HasRoomFor(std::uint32_t id);
  // For Accept.
  void Offer(std::uint32_t id, Headers headers);
  // For Open.
  std::unique_ptr<Lane> Begin(std::uint32_t id);
  absl::Status AwaitAgreement(const Context& ctx, std::uint32_t id);

  // These two do nothing if there is no such lane. The first blocks while it is full.
  absl::Status Deliver(const Context& ctx, std::uint32_t id, std::string_view bytes);
  void Note(std::uint32_t id, News news);

 private:
  class Handle;

  struct Inbox {
    Headers headers;
    std::string bytes;
    bool agreed = false;
    bool finished = false;
    bool reset = false;
    std::stop_source on_reset;
    std::condition_variable_any changed;
  };

  // With the lock held.
  Inbox* Find(std::uint32_t id);
  absl::Status Breakage(const Inbox& inbox) const;

  std::mutex mutex_;
  std::condition_variable_any has_room_;
  std::condition_variable_any has_offer_;
  std::map<std::uint32_t, Inbox> inboxes_;
  std::deque<std::uint32_t> offered_;
  bool ended_ = false;
};

}  // namespace keelson::http
