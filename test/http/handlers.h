// SPDX-License-Identifier: Apache-2.0
//
// Handlers and streams that a test steers.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <utility>

#include "keelson/http/message.h"
#include "keelson/http/transport.h"
#include "support/check.h"

namespace keelson::test {

using HandlerFunction = std::function<http::Response(const Context&, http::Request)>;

inline std::shared_ptr<http::Handler> HandlerOf(HandlerFunction function) {
  struct Adapter : http::Handler {
    http::Response Handle(const Context& ctx, http::Request request) override {
      return call(ctx, std::move(request));
    }
    HandlerFunction call;
  };
  auto adapter = std::make_shared<Adapter>();
  adapter->call = std::move(function);
  return adapter;
}

// Answers "METHOD TARGET BODY".
inline http::Response Echo(const Context& /*ctx*/, const http::Request& request) {
  return {.body = request.method + " " + request.target + " " + request.body};
}

// "STATUS BODY", or the error. It asserts nothing, so any thread may call it.
inline std::string Fetch(http::Transport& transport, http::Request request = {}) {
  const auto reply = transport.Send(TestContext(), std::move(request));
  if (!reply.ok()) return MessageOf(reply);
  const auto body = (*reply)->ReadAll(TestContext());
  return body.ok() ? std::to_string((*reply)->status()) + " " + *body : MessageOf(body);
}

// A number that threads raise and wait for.
class Counter {
 public:
  void Raise() {
    const std::lock_guard lock(mutex_);
    ++count_;
    raised_.notify_all();
  }

  bool Await(int count, const Context& ctx = TestContext()) {
    std::unique_lock lock(mutex_);
    return ctx.Wait(lock, raised_, [&] { return count_ >= count; }).ok();
  }

 private:
  std::mutex mutex_;
  std::condition_variable_any raised_;
  int count_ = 0;
};

// Never ends, and never waits.
class Flood : public http::Stream {
 public:
  explicit Flood(Counter& destroyed) : destroyed_(destroyed) {}
  ~Flood() override { destroyed_.Raise(); }

  static std::shared_ptr<http::Handler> Handler(Counter& destroyed) {
    return HandlerOf([&destroyed](const Context&, const http::Request&) {
      return http::Response{.stream = std::make_unique<Flood>(destroyed)};
    });
  }

  void Start(std::function<void()> /*wake*/) override {}
  Next Read(const Context& /*ctx*/, std::string& out) override {
    out.append(64 << 10, 'x');
    return {Next::kMore};
  }

 private:
  Counter& destroyed_;
};

// The test's end of a stream, which gives what is pushed and otherwise waits. It must outlive the
// transport.
class Feed {
 public:
  // A piece that makes Read throw.
  static constexpr const char* kThrow = "throw";

  void Push(std::string piece, http::Stream::Next next = {http::Stream::Next::kMore}) {
    const std::lock_guard lock(mutex_);
    pieces_.emplace_back(std::move(piece), next);
    if (wake_) wake_();
  }

  // Answers with the stream, after `first`.
  std::shared_ptr<http::Handler> Handler(const std::string& first = "",
                                         std::optional<http::WebSocketUpgrade> websocket = {}) {
    return HandlerOf([=, this](const Context&, const http::Request&) {
      return http::Response{
          .body = first, .stream = std::make_unique<Outlet>(*this), .websocket = websocket};
    });
  }

  Counter destroyed;

 private:
  class Outlet : public http::Stream {
   public:
    explicit Outlet(Feed& feed) : feed_(feed) {}
    ~Outlet() override { feed_.destroyed.Raise(); }

    void Start(std::function<void()> wake) override {
      const std::lock_guard lock(feed_.mutex_);
      feed_.wake_ = std::move(wake);
    }

    Next Read(const Context& /*ctx*/, std::string& out) override {
      const std::lock_guard lock(feed_.mutex_);
      if (feed_.pieces_.empty()) return {Next::kWait};
      const auto [piece, next] = std::move(feed_.pieces_.front());
      feed_.pieces_.pop_front();
      if (piece == kThrow) throw std::runtime_error("a fault in the stream");
      out += piece;
      return next;
    }

   private:
    Feed& feed_;
  };

  std::mutex mutex_;
  std::deque<std::pair<std::string, http::Stream::Next>> pieces_;
  std::function<void()> wake_;
};

}  // namespace keelson::test
