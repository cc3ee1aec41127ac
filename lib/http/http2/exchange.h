// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "http/http2/session.h"
#include "http/server/request_limits.h"
#include "http/server/stream_reader.h"

namespace keelson::http {

// A part of a response, on its way from an exchange to the connection.
struct Http2Piece {
  struct Head {
    int status;
    Headers headers;
    std::optional<std::uint64_t> body_size;
  };
  // After any but kOpen, the exchange has let go of everything and posts no more.
  enum class Ending { kOpen, kComplete, kBroken };

  StreamId id = 0;
  std::optional<Head> head;
  std::string bytes;
  Ending ending = Ending::kOpen;
  std::size_t backlog = 0;  // Its part of the outbox's.
};

// What a connection's exchanges have for it. Thread-safe.
class Http2Outbox {
 public:
  Http2Outbox(std::weak_ptr<Task> connection, std::shared_ptr<WorkerPool> pool)
      : connection_(std::move(connection)), pool_(std::move(pool)) {}

  void Post(Http2Piece piece);
  std::vector<Http2Piece> TakeAll();

  // Whether so much of large replies is unsent that further requests should wait.
  bool backlogged() const { return backlog_ > kMaxBacklog; }
  // Takes a piece's part off. Returns whether the requests that wait can now go on.
  bool Relieve(std::size_t backlog);

  // How the last read went, which is the guess for the next.
  std::atomic<bool> reads_are_slow = false;

 private:
  static constexpr std::size_t kMaxBacklog = 16 << 20;

  const std::weak_ptr<Task> connection_;
  const std::shared_ptr<WorkerPool> pool_;
  std::atomic<std::size_t> backlog_ = 0;
  std::mutex mutex_;
  std::vector<Http2Piece> pieces_;
};

// Answers one request of an HTTP/2 connection. It runs the handler and the stream, which may block,
// so that the connection never has to. Its public calls are for the connection.
class Http2Exchange final : public Task {
 public:
  struct Arrival {
    Request request;
    std::optional<Refusal> refusal;
    std::unique_ptr<BufferCharge> charge;
  };

  Http2Exchange(Service& service, std::shared_ptr<Http2Outbox> outbox, StreamId id,
                Arrival arrival);

  // Has it look at what may have changed. The first call starts it.
  void Nudge() { service_.pool()->Schedule(*this); }
  // The last piece is on its way, so another may be made.
  void AskForMore();
  // Nobody will take the response.
  void Cancel();

  void Run() noexcept override;

 private:
  void Answer();
  void Continue();
  void Post(Http2Piece piece);

  Service& service_;
  const std::shared_ptr<Http2Outbox> outbox_;
  const StreamId id_;
  std::stop_source cancelled_;
  const Context ctx_;
  std::atomic<bool> wanted_ = false;

  std::optional<Arrival> arrival_;
  std::optional<StreamReader> reader_;
  std::unique_ptr<Reactor::Watch> timer_;
};

}  // namespace keelson::http
